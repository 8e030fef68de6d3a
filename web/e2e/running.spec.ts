import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, test } from './fixtures';
import { pair } from './flows';
import { example } from './server';

test('a queue fills to back pressure, which holds its source back until it drains', async ({ open, canvas, server }) => {
  await open(pair.replace('state: stopped,', 'state: stopped, schedule: 10 ms,'));
  const queue = canvas.queue('make', 'write');
  await queue.dblclick();
  await canvas.tab('Settings');
  await canvas.fill({ 'Back pressure count': '25' });
  await canvas.apply();
  await canvas.menu(canvas.box('make'), 'Run once');
  await expect(queue).toContainText('1 · 5 B');
  await canvas.menu(canvas.box('make'), 'Start');
  await expect(queue).toContainText('25 · full');
  await expect(canvas.box('make')).toContainText('Held back');
  await canvas.shot('back-pressure');

  await canvas.menu(canvas.box('write'), 'Delete');
  await expect(canvas.page.getByRole('alert')).toContainText('25');
  await canvas.menu(canvas.box('write'), 'Start');
  await expect.poll(() => server.list('out').length).toBeGreaterThan(25);
  await expect(canvas.box('write')).toContainText(/\d\/s/);
});

test('an empty flow offers the examples, and each can be taken and undone', async ({ open, canvas, server, page }) => {
  await open();
  const offers = page.locator('.example button');
  await expect(offers.first()).toContainText('Move files');
  await canvas.shot('empty');
  for (let i = (await offers.count()) - 1; i >= 0; i--) {
    await offers.nth(i).click();
    await expect(canvas.boxes.first()).toContainText(/Stopped|Invalid|Group/);
    await canvas.shot(`example-${i}`);
    if (i > 0) await page.getByTitle('Undo add the example').click();
  }
  await canvas.button('Start all').click();
  server.write('in/note.txt', example('move-files/note.txt'));
  await expect.poll(() => server.list('out')).toEqual(['note.txt']);
});

test('services are disabled, changed and enabled in place', async ({ open, canvas, server }) => {
  await open(example('sales/flow.yaml'));
  await canvas.button('Stop all').click();
  await canvas.button('Services').click();
  await canvas.button('Disable', canvas.panel.getByRole('row', { name: /semicolons/ })).click();
  await expect(canvas.box('filter')).toContainText('Invalid');
  await canvas.shot('services');
  await canvas.box('filter').click();
  await expect(canvas.panel).toContainText(/semicolons.*disabled/);
  await canvas.button('Configure semicolons').click();
  await canvas.fill({ 'Value Separator': '|' }, canvas.dialog);
  await canvas.button('Apply and enable').click();
  await expect(canvas.box('filter')).toContainText('Stopped');
  expect(server.read('flow.yaml')).toMatch(/value_separator: ["']\|/);

  await canvas.entry('Queries', 'rest', 'select * from FLOWFILE');
  await canvas.tab('Routes');
  await canvas.field('Drop', canvas.panel.getByRole('group', { name: 'rest' })).check();
  await canvas.field('Retry first', canvas.panel.getByRole('group', { name: 'failure' })).check();
  await canvas.apply();
  await canvas.shot('routes');
  expect(server.read('flow.yaml')).toMatch(/retry: \{failure: 10\}[^]*rest: drop/);
});

test('each role is offered what it may do', async ({ server, canvas, page }) => {
  await server.start(pair);
  server.addUser('watcher', 'viewer');
  server.addUser('runner', 'operator');
  await page.goto(server.url);
  await canvas.fill({ 'User name': 'watcher', Password: 'not the password' }, page.locator('form'));
  await canvas.button('Log in').click();
  await expect(page.getByRole('alert')).toBeVisible();
  await canvas.shot('login');

  await canvas.logIn(server.url, 'watcher');
  await canvas.box('write').dblclick();
  await expect(canvas.field('Directory')).not.toBeEditable();
  await expect(page.getByRole('button', { name: /^(Start|Apply|Delete|Add)/ })).toHaveCount(0);
  await canvas.shot('viewer');
  await canvas.menu(canvas.box('write'), 'Configure');
  await canvas.button('Account').click();
  await page.getByRole('menuitem', { name: 'Log out' }).click();
  await expect(page.getByLabel('User name')).toBeVisible();

  await canvas.logIn(server.url, 'runner');
  await canvas.menu(canvas.box('write'), 'Start');
  await expect(canvas.box('write')).toContainText('Running');
  await expect(page.getByRole('button', { name: /^(Delete|Add)/ })).toHaveCount(0);
});

test('behind a proxy path it follows the flow file, and says when the server is gone', async ({ server, canvas, page }) => {
  await server.start(pair, '--plain-http', '--trusted-proxy', '127.0.0.1');
  const proxy = createServer((from, reply) => {
    const { url = '', method } = from;
    const headers = { ...from.headers, 'x-forwarded-prefix': '/tools/penstock' };
    if (!url.startsWith('/tools/penstock/')) return void reply.writeHead(404).end();
    const to = request(server.url + url.slice('/tools/penstock/'.length), { method, headers }, (answer) =>
      answer.pipe(reply.writeHead(answer.statusCode ?? 502, answer.headers)),
    );
    from.pipe(to).on('error', () => reply.destroy());
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  try {
    await canvas.logIn(`http://127.0.0.1:${(proxy.address() as AddressInfo).port}/tools/penstock/`);
    await canvas.box('write').dblclick();
    server.write('flow.yaml', pair.replace('#{folder}', 'edited'));
    await expect(canvas.field('Directory')).toHaveText('edited');
    server.write('flow.yaml', `${pair}nonsense: 1\n`);
    await expect(page.getByText('The flow file has been edited and is not valid')).toBeVisible();
    await canvas.shot('file-problem');
  } finally {
    proxy.close().closeAllConnections();
  }
  await expect(page.getByText('The connection to Penstock is lost')).toBeVisible();
});
