import { expect, type Page } from '@playwright/test';
import { button, runQuery, test, VISITS } from './fixtures';

const PASSWORD = 'a long password';

test.use({ adminPassword: PASSWORD });

async function signIn(page: Page, user: string, password: string): Promise<void> {
  await page.getByLabel('User').fill(user);
  await page.getByLabel('Password').fill(password);
  await page.getByLabel('Password').press('Enter');
}

test('signs in, shows each user only its own data, and signs out', async ({ page, server }) => {
  await server.load('visits', VISITS);
  await server.load('salaries', VISITS);
  await server.call('/ogham/v1/roles/guest', { read: ['visits'] }, 'PUT');
  await server.call('/ogham/v1/users/guest', { password: PASSWORD, roles: ['guest'] }, 'PUT');

  await page.goto('/console/query');
  await signIn(page, 'admin', 'not the password');
  await expect(page.getByRole('alert')).toContainText('is wrong');
  await page.screenshot({ path: test.info().outputPath('Sign in.png') });
  await signIn(page, 'admin', PASSWORD);
  await expect(page.getByRole('main')).toContainText('salaries');
  await page.reload();
  await expect(page.getByRole('main')).toContainText('salaries');

  await button(page, 'Sign out admin').click();
  await signIn(page, 'guest', PASSWORD);
  await expect(page.getByRole('main')).toContainText('visits');
  await expect(page.getByRole('main')).not.toContainText('salaries');
  await runQuery(page, 'SELECT COUNT(*) FROM salaries');
  await expect(page.getByRole('main')).toContainText('may not read the datasource salaries');

  await server.call('/ogham/v1/users/guest', { password: 'another password' }, 'PUT');
  await expect(page.getByRole('heading', { name: 'Sign in' })).toBeVisible();
});
