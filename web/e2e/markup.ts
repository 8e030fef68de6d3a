import { expect, type Locator } from '@playwright/test';

export const markup = '<img src=x onerror=alert(1)>';

/** Markup that had been taken for markup would have made an image. */
export async function showsAsText(within: Locator) {
  await expect(within).toContainText(markup);
  await expect(within.page().locator('img[src=x]')).toHaveCount(0);
}
