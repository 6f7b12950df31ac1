import { expect } from '@playwright/test';
import { button, confirm, test, VISITS } from './fixtures';

const COUNT = 'SELECT COUNT(*) FROM visits';

test.beforeEach(async ({ page, server }) => {
  await server.load('visits', VISITS);
  await page.goto('/console/datasources');
  await page.getByRole('link', { name: 'visits' }).click();
});

test('shows columns and chunks, and compacts them', async ({ page, server }) => {
  await expect(page.getByRole('row', { name: /^city/ })).toContainText(/VARCHAR\d+ B/);
  await page.getByRole('tab', { name: 'Columns' }).press('ArrowRight');
  await expect(page.getByRole('row', { name: /Served/ })).toHaveCount(3);

  await page.getByRole('tab', { name: 'Compaction' }).click();
  await button(page, 'Turn off').click();
  await button(page, 'Turn on').click();
  await expect(button(page, 'Turn off')).toBeVisible();
  await page.getByLabel('Time chunks').selectOption('month');
  await button(page, 'Compact').click();
  await expect(page.getByText('Success')).toBeVisible();
  await page.getByRole('tab', { name: 'Timeline' }).click();
  await expect(page.getByRole('row', { name: /Served/ })).toHaveText([/2024-03-01 to 2024-04-01/]);
  expect(await server.sql(COUNT)).toEqual([[9]]);
});

test('says what rules will drop before it sets them', async ({ page, server }) => {
  await page.getByRole('tab', { name: 'Retention' }).click();
  await button(page, 'Add a rule').click();
  await page.getByLabel('Rule', { exact: true }).selectOption('dropByInterval');
  await page.getByLabel('Interval', { exact: true }).fill('soon');
  await button(page, 'Dry run').click();
  await expect(page.getByRole('alert')).toContainText('soon');
  await page.getByLabel('Interval', { exact: true }).fill('2024-03-01/2024-03-03');
  await confirm(page, 'Dry run', 'drops 6 rows in 2 segments', 'Cancel');
  expect(await server.call('/druid/coordinator/v1/rules/visits')).toEqual([]);
  await confirm(page, 'Dry run', '2024-03-01 to 2024-03-03', 'Apply');
  await expect.poll(() => server.sql(COUNT)).toEqual([[3]]);
});

test('drops a datasource, and undoes that', async ({ page, server }) => {
  await confirm(page, 'Drop', 'removes 9 rows in 3 segments');
  await expect(page.getByText('This datasource has no rows')).toBeVisible();
  await expect(button(page, 'Undo')).toHaveCount(2);
  await confirm(page, 'Undo', '9 rows in 3 segments');
  await expect(page.getByText('Success')).toBeVisible();
  expect(await server.sql(COUNT)).toEqual([[9]]);
});
