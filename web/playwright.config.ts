import { execSync } from 'node:child_process';
import { defineConfig } from '@playwright/test';

const chromium =
  process.env.CHROMIUM ??
  execSync('command -v chromium || command -v chromium-browser || command -v google-chrome').toString().trim();

export default defineConfig({
  testDir: 'e2e',
  fullyParallel: true,
  workers: 2,
  forbidOnly: true,
  // Generous, as other heavy tests run beside these. A test that passes never waits for them.
  timeout: 300_000,
  expect: { timeout: 45_000 },
  reporter: 'list',
  use: {
    viewport: { width: 1440, height: 900 },
    actionTimeout: 45_000,
    ignoreHTTPSErrors: true,
    screenshot: 'only-on-failure',
    launchOptions: { executablePath: chromium, args: ['--disable-quic'] },
  },
});
