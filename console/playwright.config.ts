import { defineConfig } from '@playwright/test';

// ./dev test console runs these, after finding Chromium and starting Kafka and MinIO.
export default defineConfig({
  testDir: 'tests',
  outputDir: '../build/console-tests',
  reporter: 'list',
  workers: 1,
  // These only end a test that hangs.
  timeout: 120_000,
  expect: { timeout: 30_000 },
  use: {
    viewport: { width: 1360, height: 820 },
    actionTimeout: 30_000,
    screenshot: 'only-on-failure',
    launchOptions: {
      executablePath: process.env.OGHAM_CHROMIUM,
      args: ['--disable-gpu', '--disable-quic'],
    },
  },
});
