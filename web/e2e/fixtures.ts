import { test as base, expect, type Locator, type Page } from '@playwright/test';
import { password, Server } from './server';

export { expect };

/** What a user does on the canvas. */
export class Canvas {
  constructor(readonly page: Page) {}

  async logIn(url: string, user = 'admin') {
    await this.page.goto(url);
    await this.page.getByLabel('User name').fill(user);
    await this.page.getByLabel('Password').fill(password);
    await this.button('Log in').click();
    await expect(this.page.getByRole('toolbar')).toBeVisible();
  }

  get panel() {
    return this.page.getByRole('complementary');
  }
  get dialog() {
    return this.page.getByRole('dialog').last();
  }
  get boxes() {
    return this.page.locator('.react-flow__node');
  }

  button(name: string, within: Locator | Page = this.page) {
    return within.getByRole('button', { name, exact: true });
  }

  box(name: string, kind = 'Processor') {
    return this.page.getByLabel(`${kind} ${name}`, { exact: true });
  }

  queue(from: string, to: string) {
    return this.page.getByLabel(`Queue ${from} → ${to}`, { exact: true });
  }

  field(name: string, within = this.panel) {
    return within.getByLabel(name, { exact: true });
  }

  async tab(name: string) {
    await this.panel.getByRole('tab', { name }).click();
  }

  async fill(values: Record<string, string>, within = this.panel) {
    for (const [name, value] of Object.entries(values)) await this.field(name, within).fill(value);
  }

  /** Adds an entry to a property such as Queries. */
  async entry(list: string, name: string, value: string) {
    await this.field(`New name in ${list}`).fill(name);
    await this.button('Add', this.panel.getByRole('region', { name: list, exact: true })).click();
    await this.field(name).fill(value);
  }

  async apply() {
    await this.button('Apply', this.panel).click();
    await expect(this.panel.getByText('Saved', { exact: true })).toBeVisible();
  }

  /** Drags a type from the palette to a point of the canvas, which opens its panel. */
  async add(type: string, x: number, y: number, name = type) {
    await this.page.getByLabel('Find a processor').fill(type);
    await this.button(`Add ${type}`).dragTo(this.page.locator('.board'), { targetPosition: { x, y } });
    await expect(this.panel.getByRole('heading', { name, exact: true })).toBeVisible();
  }

  async connect(from: Locator, to: Locator, ...relationships: string[]) {
    await from.hover();
    await from.getByTitle('Drag to connect').hover();
    await this.page.mouse.down();
    const target = (await to.boundingBox())!;
    await this.page.mouse.move(target.x + target.width / 2, target.y + target.height / 3, { steps: 3 });
    await this.page.mouse.up();
    await expect(this.dialog).toBeVisible();
    for (const box of await this.dialog.getByRole('checkbox').all())
      await box.setChecked(relationships.includes((await box.getAttribute('aria-label')) ?? ''));
    await this.button('Connect', this.dialog).click();
    await expect(this.dialog).toBeHidden();
  }

  async menu(subject: Locator, entry: string) {
    await subject.click({ button: 'right' });
    await this.page.getByRole('menuitem', { name: entry, exact: true }).click();
  }

  /** With SHOTS naming a folder, saves how the page looks there in both themes. */
  async shot(name: string) {
    if (!process.env.SHOTS) return;
    for (const colorScheme of ['dark', 'light'] as const) {
      await this.page.emulateMedia({ colorScheme });
      await this.page.waitForTimeout(400);
      await this.page.screenshot({ path: `${process.env.SHOTS}/${name}-${colorScheme}.png` });
    }
  }
}

/** Collects what no test may cause: an uncaught error, a broken content policy, a request to another host. */
function watch(page: Page, faults: string[]) {
  page.on('pageerror', (error) => faults.push(error.stack ?? error.message));
  page.on('console', (message) => message.text().includes('Content Security Policy') && faults.push(message.text()));
  page.on('request', (request) => /^https?:\/\/(?!127\.0\.0\.1:)/.test(request.url()) && faults.push(request.url()));
}

interface Fixtures {
  server: Server;
  /** A browser that is not logged in yet. */
  canvas: Canvas;
  /** Another browser, with its own cookies. */
  second: Canvas;
  /** Starts the server on a flow, and logs `canvas` in as admin. */
  open: (flow?: string) => Promise<void>;
}

export const test = base.extend<Fixtures>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads the pattern
  server: async ({}, use, info) => {
    const server = new Server();
    await use(server);
    if (info.status !== info.expectedStatus) console.log(server.log.slice(-3000), server.read('flow.yaml').slice(0, 3000));
    await server.stop();
  },
  canvas: async ({ page }, use) => {
    const faults: string[] = [];
    watch(page, faults);
    await use(new Canvas(page));
    expect(faults).toEqual([]);
  },
  second: async ({ browser }, use) => {
    const [page, faults] = [await browser.newPage(), []];
    watch(page, faults);
    await use(new Canvas(page));
    await page.close();
    expect(faults).toEqual([]);
  },
  open: async ({ server, canvas }, use) => {
    await use(async (flow = 'name: test\n') => {
      await server.start(flow);
      await canvas.logIn(server.url);
    });
  },
});
