import { expect, type Page } from '@playwright/test';
import { button, confirm, expectLine, test, VISITS } from './fixtures';

const SALES = `when;city;zip;price
2024-03-01T10:05:00Z;Cork;007;1,5
2024-03-01T10:35:00Z;Cork;007;2,25
yesterday;Sligo;009;1,0
${'2024-03-02T09:00:00Z;Galway;008;4,0\n'.repeat(20)}`;

async function chooseFile(page: Page, name: string, text: string): Promise<void> {
  await page
    .getByLabel('Drop files here')
    .setInputFiles({ name, mimeType: 'text/plain', buffer: Buffer.from(text) });
}

async function fillSource(page: Page, kind: string, fields: Record<string, string>): Promise<void> {
  await page.goto('/console/load');
  await page.getByRole('tab', { name: kind }).click();
  for (const [label, text] of Object.entries(fields))
    await page.getByLabel(label, { exact: true }).fill(text);
  await button(page, 'Preview').click();
}

/** What tests/console/test_console.py has set up. */
function service(name: string): Record<string, string> {
  return JSON.parse(process.env[`OGHAM_TEST_${name}`] ?? '') as Record<string, string>;
}

test('goes from an empty server, through a dropped file, to a chart', async ({ page }) => {
  await page.goto('/');
  await page.getByRole('link', { name: 'Load some data' }).click();
  const dataTransfer = await page.evaluateHandle((text) => {
    const dragged = new DataTransfer();
    dragged.items.add(new File([text], 'sales.csv'));
    return dragged;
  }, SALES);
  await page.getByText('Drop files here').dispatchEvent('drop', { dataTransfer });
  await expect(page.getByRole('row').nth(1).getByRole('gridcell')).toHaveText([
    '2024-03-01T10:05:00.000Z',
    'Cork',
    '007',
    '1.5',
  ]);
  await expect(page.getByRole('table', { name: 'Bad rows' })).toContainText('yesterday');

  await button(page, 'Load').click();
  await expect(page.getByText('Success')).toBeVisible();
  await expect(page.getByRole('table', { name: 'Bad rows' })).toContainText(/sales.csv.*line 4/i);
  await page.getByRole('link', { name: 'Explore it' }).click();
  await expect(page.getByLabel('Total')).toHaveText('22');
  await expectLine(page.getByRole('figure'));
});

test('takes types, rollup and partitioning, and asks before it replaces', async ({
  page,
  server,
}) => {
  await server.load('sales', VISITS.slice(0, 3));
  await page.goto('/console/load');
  await chooseFile(page, 'sales.csv', SALES);
  await page.getByLabel('Rows already there').selectOption('replace');
  await page.getByLabel('Type of zip').selectOption('long');
  await page.getByLabel('Rollup').selectOption('hour');
  await page.getByLabel('Partitioning').selectOption('range');
  await confirm(page, 'Replace', 'removes the rows of every day chunk');
  await expect(page.getByText('Success')).toBeVisible();
  expect(await server.sql('SELECT city, zip, "count", price FROM sales ORDER BY 1')).toEqual([
    ['Cork', 7, 2, 3.75],
    ['Galway', 8, 20, 80],
  ]);
  const specs = await server.sql('SELECT shard_spec FROM sys.segments WHERE is_active = 1');
  expect(String(specs)).toContain('"range"');
});

test('asks about dates that read in two ways, and takes another time column', async ({ page }) => {
  await page.goto('/console/load');
  await chooseFile(page, 'orders.csv', 'date,shipped,n\n03/04/2024,05/06/2024,1\n');
  await expect(page.getByRole('alert')).toContainText("timeFormat 'd/M/yyyy'");
  await page.getByLabel('Time format').fill('dd/MM/yyyy');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('gridcell').first()).toHaveText(/^2024-04-03/);
  await page.getByLabel('Time column').selectOption('shipped');
  await expect(page.getByRole('gridcell').first()).toHaveText(/^2024-06-05/);
});

for (const kind of ['URL', 'S3']) {
  test(`loads from ${kind}`, async ({ page, server }) => {
    await fillSource(page, kind, service(kind));
    await page.getByLabel('Datasource').fill('remote');
    await button(page, 'Load').click();
    await expect(page.getByText('Success')).toBeVisible();
    expect(await server.sql('SELECT SUM(id) FROM remote')).toEqual([[45]]);
  });
}

test('reads a Kafka topic, and controls its supervisor', async ({ page, server }) => {
  await fillSource(page, 'Kafka', service('KAFKA'));
  await expect(page.getByRole('grid')).toHaveAttribute('aria-rowcount', '11');
  await page.getByLabel('Datasource').fill('stream');
  await button(page, 'Load').click();
  await page.getByRole('link', { name: 'Explore it' }).click();
  await expect(page.getByLabel('Total')).toHaveText('10');

  await page.goto('/console/operations?tab=streams');
  const cells = page.getByRole('table', { name: 'Supervisors' }).getByRole('cell');
  await expect(cells.nth(3)).toHaveText('0');
  await page.screenshot({ path: test.info().outputPath('supervisors.png') });
  await button(page, 'Suspend').click();
  await expect(cells.first()).toHaveText('Suspended');
  await button(page, 'Resume').click();
  await expect(cells.first()).toHaveText('Running');
  await confirm(page, 'Terminate', 'no longer read');
  await expect(page.getByText('No streams yet')).toBeVisible();
  expect(await server.sql('SELECT COUNT(*) FROM stream')).toEqual([[10]]);
});
