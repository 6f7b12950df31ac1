import { readFile } from 'node:fs/promises';
import { expect } from '@playwright/test';
import { button, editor, ENDLESS, expectLine, NUMBERS, runQuery, test, VISITS } from './fixtures';

test('completes from the schema, and runs, by keyboard alone', async ({ page, server }) => {
  await server.load('my visits', VISITS);
  await page.goto('/');
  await expect(button(page, 'my visits')).toBeVisible();
  const complete = async (start: string, choice: RegExp): Promise<void> => {
    await page.keyboard.type(start);
    await expect(page.getByRole('option', { selected: true })).toHaveText(choice);
    await page.keyboard.press('Tab');
  };
  await complete('SELECT * FROM my', /my visits/);
  await complete(' ORDER BY spe', /spentBIGINT/);
  await expect(editor(page)).toHaveText('SELECT * FROM "my visits" ORDER BY spent');
  await page.keyboard.press('Control+Enter');
  await expect(page.getByRole('status')).toContainText('9 rows in');

  for (const next of ['Run', 'Explain', 'Table', 'CSV', 'Result']) {
    await page.keyboard.press('Tab');
    await expect(page.locator(':focus')).toHaveAccessibleName(new RegExp(`^${next}`));
  }
  await page.keyboard.press('ArrowRight');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('dialog', { name: 'city' })).toContainText('Cork');
  await page.keyboard.press('Escape');
  await expect(page.getByRole('grid')).toBeFocused();
});

test('marks a mistake in its place, also when explaining', async ({ page, server }) => {
  await server.load('visits', VISITS);
  await page.goto('/');
  await runQuery(page, "SELECT city,\n  '😀', ctiy FROM visits");
  await expect(page.getByRole('alert')).toContainText('There is no column "ctiy"');
  await expect(page.locator('.cm-lintRange-error')).toHaveText('ctiy');
  await editor(page).fill('SELECT nope FROM visits');
  await expect(page.locator('.cm-lintRange-error')).toHaveCount(0);
  await button(page, 'Explain').click();
  await expect(page.locator('.cm-lintRange-error')).toHaveText('nope');
});

test('keeps every digit, and text inert, in the grid and in CSV', async ({ page }) => {
  await page.goto('/');
  const texts = `'<script>alert(1)</script>', '=1+1', '+1', '-1', '@a', 'a,"b"'`;
  await runQuery(
    page,
    `SELECT -9223372036854775807 AS "=n", -1.5 AS x, NULL AS y, * FROM (VALUES (${texts})) t(a, b, c, d, e, f)`,
  );
  await expect(page.getByRole('gridcell').first()).toHaveText('-9223372036854775807');
  await expect(page.getByRole('gridcell').nth(3)).toHaveText('<script>alert(1)</script>');
  const download = page.waitForEvent('download');
  await button(page, 'CSV').click();
  expect(await readFile(await (await download).path(), 'utf8')).toBe(
    "\uFEFF'=n,x,y,a,b,c,d,e,f\r\n" +
      `-9223372036854775807,-1.5,,<script>alert(1)</script>,'=1+1,'+1,'-1,'@a,"a,""b"""\r\n`,
  );
});

test('shows 100,000 rows through a window, and sorts them', async ({ page, server }) => {
  await server.load('numbers', NUMBERS);
  await page.goto('/');
  await runQuery(
    page,
    'SELECT a.n * 1000 + b.n AS n FROM numbers a, numbers b WHERE a.n < 100 ORDER BY 1',
  );
  await expect(page.getByRole('status')).toContainText('100,000 rows');
  await page.getByRole('grid').press('Control+End');
  await expect(page.getByRole('gridcell', { name: '99999' })).toBeInViewport();
  expect(await page.getByRole('row').count()).toBeLessThan(60);
  await page.getByRole('columnheader').getByRole('button').dblclick();
  await expect(page.getByRole('gridcell').last()).toHaveText('0');
});

test('charts, explains and remembers a query', async ({ page, server }) => {
  await server.load('visits', VISITS);
  await page.goto('/');
  await runQuery(page, 'SELECT __time, city, SUM(spent) FROM visits GROUP BY 1, 2');
  await page.getByRole('tab', { name: 'Chart' }).click();
  await expectLine(page.getByRole('figure'));
  await expect(page.getByRole('figure')).toContainText(/Galway.*Cork/);
  await runQuery(page, 'SELECT city, COUNT(*) FROM visits GROUP BY 1 ORDER BY 1');
  await expect(page.locator('.bar')).toHaveText(['Cork 3', 'Galway 6']);

  await button(page, 'Explain').click();
  const aggregate = page
    .getByRole('region', { name: 'Plan' })
    .locator('li:has(> * > b:text-is("Aggregate"))');
  await expect(aggregate.locator('li').last()).toContainText(/Scan.*3 read.*9 rows/);

  await page.reload();
  await page.getByRole('tab', { name: 'History' }).click();
  await page.getByRole('button', { name: /SUM\(spent\)/ }).click();
  await expect(editor(page)).toContainText('SUM(spent)');
});

test('runs native queries', async ({ page, server }) => {
  await server.load('visits', VISITS);
  await page.goto('/');
  const common = { dataSource: 'visits', intervals: ['2024/2025'] };
  const aggregations = [{ type: 'count', name: 'n' }];
  await runQuery(
    page,
    JSON.stringify({
      ...common,
      queryType: 'topN',
      dimension: 'city',
      metric: 'n',
      threshold: 1,
      aggregations,
    }),
  );
  await expect(page.getByRole('gridcell')).toHaveText([/^2024-03-01/, 'Galway', '6']);
  await runQuery(
    page,
    JSON.stringify({
      ...common,
      queryType: 'scan',
      columns: ['city'],
      order: 'none',
      limit: 2,
      resultFormat: 'compactedList',
    }),
  );
  await expect(page.getByRole('gridcell')).toHaveText(['Cork', 'Galway']);
  await page.getByRole('tab', { name: 'JSON' }).click();
  await expect(page.locator('pre')).toContainText('"events"');
});

test('cancelling ends the query on the server', async ({ page, server }) => {
  await server.load('numbers', NUMBERS);
  await page.goto('/');
  await runQuery(page, ENDLESS);
  await expect.poll(() => server.call('/ogham/v1/queries')).toMatchObject([{ query: ENDLESS }]);
  await button(page, 'Cancel').click();
  await expect(page.getByText('The query was cancelled')).toBeVisible();
  await expect.poll(() => server.call('/ogham/v1/queries')).toEqual([]);
});

test('asks before a statement removes rows, and follows its task', async ({ page, server }) => {
  await server.load('visits', VISITS);
  await page.goto('/');
  await runQuery(page, "/* Tidy up. */ DELETE FROM visits WHERE city = 'Cork'");
  await expect(page.getByRole('dialog')).toContainText("city = 'Cork'");
  await button(page, 'Run it').click();
  await expect(page.getByText('Success')).toBeVisible();
  expect(await server.sql('SELECT DISTINCT city FROM visits')).toEqual([['Galway']]);
});
