import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test as base, expect, type Locator, type Page } from '@playwright/test';
import { Server } from './server';

/** Each test has an empty server, and fails if its page throws, breaks the policy or calls out. */
export const test = base.extend<{ adminPassword: string; server: Server }>({
  adminPassword: ['', { option: true }],
  server: async ({ adminPassword }, use) => {
    const folder = await mkdtemp(join(tmpdir(), 'ogham-console-'));
    const server = new Server(folder, adminPassword);
    await server.start();
    await use(server);
    await server.stop();
    await rm(folder, { recursive: true });
  },
  baseURL: ({ server }, use) => use(server.url),
  page: async ({ page, server }, use) => {
    const faults: string[] = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (message) => {
      const isAboutStatus = message.text().startsWith('Failed to load resource');
      if (message.type() === 'error' && !isAboutStatus) faults.push(message.text());
    });
    page.on('request', (request) => {
      if (new URL(request.url()).origin !== server.url) faults.push(request.url());
    });
    await use(page);
    expect(faults).toEqual([]);
  },
});

/** Three days, on each of which Cork has one visit and Galway two. */
export const VISITS = ['01', '02', '03'].flatMap((day) => [
  { t: `2024-03-${day}T06:00Z`, city: 'Cork', device: 'phone', spent: 10 },
  { t: `2024-03-${day}T12:00Z`, city: 'Galway', device: 'phone', spent: 20 },
  { t: `2024-03-${day}T18:00Z`, city: 'Galway', device: 'tablet', spent: 30 },
]);

export const NUMBERS = Array.from({ length: 1000 }, (_, n) => ({ t: 0, n }));
export const ENDLESS =
  'SELECT SUM(a.n * b.n + c.n * d.n) AS n FROM numbers a, numbers b, numbers c, numbers d';

export function button(within: Page | Locator, name: string): Locator {
  return within.getByRole('button', { name, exact: true });
}

export function editor(page: Page): Locator {
  return page.getByRole('textbox', { name: 'Query' });
}

export async function runQuery(page: Page, text: string): Promise<void> {
  await editor(page).fill(text);
  await editor(page).press('Control+Enter');
}

/** Presses a button that asks first, checks what it says, and agrees. */
export async function confirm(
  page: Page,
  opener: string,
  warning: string,
  verb = opener,
): Promise<void> {
  await button(page, opener).first().click();
  const dialog = page.getByRole('dialog');
  await expect(dialog).toContainText(warning);
  await button(dialog, verb).click();
  await expect(dialog).toBeHidden();
}

/** Whether a chart's canvas has a line on it: its axes and grid are grey. */
export async function expectLine(chart: Locator): Promise<void> {
  const hasColour = (canvas: HTMLCanvasElement): boolean => {
    const pixels = canvas.getContext('2d')?.getImageData(0, 0, canvas.width, canvas.height).data;
    return pixels?.some((red, at) => at % 4 === 0 && (pixels[at + 1] ?? 0) - red > 100) ?? false;
  };
  await expect.poll(() => chart.locator('canvas').evaluate(hasColour)).toBe(true);
}
