/** Every page in every state. The screenshots, in build/console-tests, are for looking at. */

import { expect, type Page } from '@playwright/test';
import { test, VISITS } from './fixtures';

const GROUNDS = { light: 'rgb(245, 246, 247)', dark: 'rgb(14, 17, 20)' };
const PAGES = [
  { name: 'Query', empty: 'None yet', filled: 'visits' },
  { name: 'Explore', empty: 'No datasources yet', filled: 'Galway' },
  { name: 'Load data', empty: 'Drop files here', filled: 'Drop files here' },
  { name: 'Datasources', empty: 'No datasources yet', filled: 'Served' },
  { name: 'Operations', empty: 'No tasks yet', filled: 'Success' },
];

async function visitAll(page: Page, state: string, text: 'empty' | 'filled'): Promise<void> {
  for (const each of PAGES) {
    await page.getByRole('navigation').getByRole('link', { name: each.name }).press('Enter');
    await expect(page).toHaveTitle(`${each.name} · Ogham`);
    await expect(page.getByRole('main')).toContainText(each[text]);
    await page.screenshot({ path: test.info().outputPath(`${state} ${each.name}.png`) });
  }
}

for (const colorScheme of ['light', 'dark'] as const) {
  test(`each page, ${colorScheme}: empty, with data, and without the server`, async ({
    page,
    server,
  }) => {
    await page.emulateMedia({ colorScheme });
    await page.goto('/');
    await expect(page.locator('body')).toHaveCSS('background-color', GROUNDS[colorScheme]);
    await visitAll(page, 'empty', 'empty');
    await server.load('visits', VISITS);
    await visitAll(page, 'data', 'filled');

    await server.stop();
    const banner = page.getByText('The server cannot be reached');
    await expect(banner).toBeVisible();
    await visitAll(page, 'gone', 'filled');
    await page.getByRole('tab', { name: 'Servers' }).click();
    await expect(page.getByRole('main')).toContainText('The server did not answer');
    await server.start();
    await expect(banner).toBeHidden();
    await expect(page.getByRole('main')).toContainText('Historical');
  });
}

test('remembers the theme', async ({ page }) => {
  await page.goto('/');
  await page.getByRole('button', { name: 'Use the dark theme' }).click();
  await page.reload();
  await expect(page.locator('body')).toHaveCSS('background-color', GROUNDS.dark);
});

test('the first load, with every page and font, is under 500 kB', async ({ page }) => {
  await page.goto('/', { waitUntil: 'networkidle' });
  const transfers = (): Promise<[string, number][]> =>
    page.evaluate(() =>
      performance
        .getEntries()
        .filter((entry) => entry instanceof PerformanceResourceTiming)
        .map(({ name, transferSize }): [string, number] => [name, transferSize]),
    );
  await expect.poll(async () => String(await transfers())).toContain('OperationsPage');
  const bytes = (await transfers()).reduce((sum, [, size]) => sum + size, 0);
  console.log(`The first load is ${bytes} bytes.`);
  expect(bytes).toBeLessThan(500_000);
});
