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
  if (await canvas.panel.getByRole('tab').count()) await canvas.tab('Settings');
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
