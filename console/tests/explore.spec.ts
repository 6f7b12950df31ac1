import { expect } from '@playwright/test';
import { button, editor, expectLine, test, VISITS } from './fixtures';

test('filters by clicking and brushing, and keeps that in the address', async ({
  page,
  server,
}) => {
  await server.load('visits', VISITS);
  await page.goto('/console/explore');
  const total = page.getByLabel('Total');
  await expect(total).toHaveText('9');
  await expectLine(page.getByRole('figure'));
  await button(page, 'Galway 6').click();
  await expect(total).toHaveText('6');
  await button(page, 'Exclude tablet').press('Enter');
  await page.getByLabel('Measure').selectOption('Sum of spent');
  await expect(total).toHaveText('60');

  const plot = page.locator('.u-over');
  const { width = 0 } = (await plot.boundingBox()) ?? {};
  await plot.hover({ position: { x: width * 0.3, y: 50 } });
  await page.mouse.down();
  await plot.hover({ position: { x: width * 0.7, y: 50 } });
  await page.mouse.up();
  await expect(total).toHaveText('20');
  await page.reload();
  await expect(total).toHaveText('20');
  await page.goBack();
  await expect(total).toHaveText('60');

  await page.getByRole('region', { name: 'device' }).getByRole('link', { name: 'SQL' }).click();
  await expect(editor(page)).toContainText(`"city" = 'Galway'`);
  await editor(page).press('Control+Enter');
  await expect(page.getByRole('gridcell')).toHaveText(['phone', '60']);
});

test('brushes by keyboard', async ({ page, server }) => {
  await server.load('visits', VISITS);
  await page.goto('/console/explore');
  await expectLine(page.getByRole('figure'));
  const plot = page.getByRole('application');
  for (let step = 0; step < 8; step++) await plot.press('Shift+ArrowRight');
  await plot.press('Enter');
  await expect(page.getByLabel('Total')).toHaveText('2');
  await page.getByRole('button', { name: /^Remove the filter 2024-03-01/ }).press('Enter');
  await expect(page.getByLabel('Total')).toHaveText('9');
});

test('follows pushed rows', async ({ page, server }) => {
  await server.call('/ogham/v1/ingest/live', '{"level": "info"}');
  await page.goto('/console/explore?datasource=live&time=PT1H');
  await expect(page.getByLabel('Total')).toHaveText('1');
  await server.call('/ogham/v1/ingest/live', '{"level": "error"}');
  await expect(page.getByLabel('Total')).toHaveText('2');
  await expect(button(page, 'error 1')).toBeVisible();
});

test('names and values stay text on every page', async ({ page, server }) => {
  const name = `<img src=x> "a'b" 100%25 #?&`;
  const column = '<script>"c"';
  const value = `' OR 1=1 --<b>`;
  await server.load(
    name,
    [value, 'other', null].map((text) => ({ t: 0, [column]: text })),
  );
  await page.goto('/console/datasources');
  await page.getByRole('link', { name }).click();
  await expect(page.getByRole('row').filter({ hasText: column })).toContainText(/\d+ B/);
  await page.getByRole('main').getByRole('link', { name: 'Explore' }).click();
  await button(page.getByRole('region', { name: column }), `${value} 1`).click();
  await expect(page.getByLabel('Total')).toHaveText('1');
  await button(page, 'null 1').click();
  await expect(page.getByLabel('Total')).toHaveText('2');
  await page.getByRole('link', { name: 'Operations' }).click();
  await expect(page.getByRole('cell', { name, exact: true })).toBeVisible();
});
