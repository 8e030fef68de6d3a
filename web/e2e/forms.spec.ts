import { expect, test } from './fixtures';
import { pair } from './flows';

test('a parameter context, with a secret, supplies a group', async ({ open, canvas, server }) => {
  await open(pair.replace('parameters: {folder: out}\n', '').replace('#{folder}', 'out'));
  await canvas.button('Parameters').click();
  await canvas.button('New parameter context').click();
  await canvas.fill({ Name: 'production' }, canvas.dialog);
  await canvas.button('Create').click();
  const context = canvas.page.getByRole('dialog', { name: 'Context production' });
  for (const [name, value] of Object.entries({ place: 'live', token: 'planted-secret' })) {
    await canvas.fill({ 'New name in Parameters': name }, context);
    await canvas.button('Add', context).click();
    await canvas.fill({ [name]: value }, context);
  }
  await canvas.button('token is sensitive').click();
  await canvas.shot('context');
  await canvas.button('Apply', context).click();
  await expect(context).toBeHidden();
  expect(server.read('flow.yaml')).toMatch(/token: \{stored:/);

  await canvas.box('write').click();
  await canvas.fill({ Directory: '#{plaice}' });
  await expect(canvas.field('Directory')).toHaveAttribute('aria-invalid', 'true');
  await canvas.box('make').click();
  await expect(canvas.box('write').getByLabel('Not applied')).toBeVisible();
  await canvas.box('write').click();
  await expect(canvas.field('Directory')).toHaveText('#{plaice}');
  await canvas.fill({ Directory: '#{place}' });
  await canvas.apply();
  await canvas.button('Start', canvas.panel).click();
  await canvas.menu(canvas.box('make'), 'Run once');
  await expect.poll(() => server.list('live')).toHaveLength(1);

  await canvas.box('write').click();
  await canvas.fill({ Directory: '' });
  await canvas.button('Apply').click();
  await expect(canvas.panel.getByRole('alert')).toContainText('only while it is stopped');
  await canvas.shot('refused');
  await canvas.button('Discard').click();
  await expect(canvas.field('Directory')).toHaveText('#{place}');
});

test('rules, choices, a cron schedule and queue settings reach the flow file', async ({ open, canvas, server }) => {
  await open(pair);
  await canvas.add('UpdateAttribute', 150, 120);
  await canvas.fill({ 'New name in Rules': 'big' });
  await canvas.page.keyboard.press('Enter');
  await canvas.fill({ When: '${fileSize:gt(9)}' });
  await canvas.entry('Set', 'class', 'large');
  await canvas.field('FlowFile Policy').selectOption('use clone');
  await canvas.shot('rules');
  await canvas.tab('Settings');
  await canvas.field('Scheduling').selectOption('By cron expression');
  await canvas.apply();
  await canvas.connect(canvas.box('UpdateAttribute'), canvas.box('UpdateAttribute'), 'failure');
  await canvas.queue('make', 'write').click();
  await canvas.tab('Settings');
  await canvas.field('Order').selectOption('Newest first');
  await canvas.fill({ Expiry: 'soon' });
  await expect(canvas.panel.getByRole('alert')).toContainText('soon');
  await canvas.fill({ Expiry: '1 hour', Name: 'fresh' });
  await canvas.apply();
  await canvas.shot('queue-settings');
  for (const text of [
    'fileSize:gt(9)',
    'class: large',
    'use_clone',
    '0 0 * * * ?',
    'failure: update_attribute',
    'order: newest',
    'expiry: 1 hour',
  ]) {
    expect(server.read('flow.yaml')).toContain(text);
  }
  await canvas.page.getByTitle('Undo change fresh').click();
  await expect.poll(() => server.read('flow.yaml')).not.toMatch(/newest|expiry|fresh/);
});

test('entries are renamed in place, and a stuck step is terminated', async ({ open, canvas, server, page }) => {
  await open(`name: stuck
processors:
  make: {type: GenerateFlowFile, state: stopped, routes: {success: sort}}
  sort:
    type: RouteOnAttribute
    properties: {conditions: {a: "\${x:notNull()}", b: "\${x:isNull()}"}}
    routes: {a: drop, b: slow, unmatched: drop}
  slow: {type: DebugFlow, properties: {ontrigger_pause_time: 1 hour}, routes: {success: drop}}
`);
  await canvas.box('sort').dblclick();
  await canvas.button('Rename a').click();
  await canvas.fill({ Name: 'known' }, canvas.dialog);
  await page.keyboard.press('Enter');
  await canvas.apply();
  expect(server.read('flow.yaml')).toMatch(/conditions: \{known: .*, b: [^]*known: drop/);

  await canvas.menu(canvas.box('make'), 'Run once');
  await expect(canvas.box('slow')).toContainText('Working');
  await canvas.menu(canvas.box('slow'), 'Stop');
  await expect(canvas.box('slow')).toContainText('Finishing');
  await canvas.button('Terminate', canvas.panel).click();
  await canvas.button('Terminate', canvas.dialog).click();
  await expect(canvas.box('slow')).toContainText('Stopped');
  await expect(canvas.queue('sort', 'slow')).toContainText('1 · 0 B');
});

test('two people who replace one secret are told', async ({ open, canvas, second, server }) => {
  await open('name: secret\nprocessors: {call: {type: InvokeHTTP, state: stopped, properties: {request_password: old}}}\n');
  await second.logIn(server.url);
  for (const each of [canvas, second]) await each.box('call').dblclick();
  for (const round of [1, 2]) {
    await canvas.fill({ 'Request Password': `mine ${round}` });
    await second.fill({ 'Request Password': `theirs ${round}` });
    await second.apply();
    await expect(canvas.panel).toContainText('Someone else has changed Request Password to another secret');
    await canvas.button('Keep mine').click();
    await canvas.apply();
    await second.page.reload();
  }
});
