import { expect } from '@playwright/test';
import { button, confirm, ENDLESS, NUMBERS, test } from './fixtures';

test('stops a task, and shows its report, log and spec', async ({ page, server }) => {
  await server.load('numbers', NUMBERS);
  const id = await server.submit(`INSERT INTO sums ${ENDLESS} PARTITIONED BY ALL`);
  await page.goto('/console/operations');
  await expect(page.getByRole('row', { name: id })).toContainText('Running');
  await confirm(page, 'Stop', 'will be discarded');
  await expect(page.getByRole('row', { name: id })).toContainText('Failed');

  await page.getByLabel('Filter tasks').fill('success');
  await page.getByRole('table').getByRole('link').click();
  const dialog = page.getByRole('dialog');
  await expect(dialog).toContainText('Rows stored1,000');
  await dialog.getByRole('tab', { name: 'Log' }).click();
  await expect(dialog).toContainText('Published 1 segment');
  await dialog.getByRole('tab', { name: 'Spec' }).click();
  await expect(dialog).toContainText('"dataSource": "numbers"');
});

test("cancels another client's query", async ({ page, server }) => {
  await server.load('numbers', NUMBERS);
  const outcome = server.sql(ENDLESS).catch(String);
  await page.goto('/console/operations?tab=queries');
  await button(page.getByRole('row').filter({ hasText: ENDLESS }), 'Cancel').click();
  expect(await outcome).toContain('Query cancelled');
  await expect(page.getByText('No query is running')).toBeVisible();
});

test('shows servers, and the bad rows of a pushed datasource', async ({ page, server }) => {
  await server.call('/ogham/v1/ingest/logs', '{"level": "info"}\n{oops\n');
  await page.goto('/console/operations?tab=streams');
  await button(page, 'Publish now').click();
  await button(page, 'Bad rows').click();
  await expect(page.getByRole('dialog')).toContainText('{oops');
  await page.keyboard.press('Escape');
  await page.getByRole('tab', { name: 'Servers' }).click();
  const card = page.getByRole('region', { name: new URL(server.url).host });
  await expect(card).toContainText('Coordinator · leader');
  await expect(card).toContainText(/Disk, in _default_tier [1-9]/);
});
