import { expect, test } from './fixtures';
import { large, pair } from './flows';

test('a deletion is undone, with its connection and its secret, and redone', async ({ open, canvas, server, page }) => {
  await open(pair);
  await canvas.add('InvokeHTTP', 150, 620);
  await canvas.panel.getByText('More properties').click();
  await canvas.fill({ 'Request Password': 'planted-secret' });
  await canvas.apply();
  await expect(canvas.field('Request Password')).toHaveValue('');
  await canvas.button('Close panel').click();
  const stored = /#\{stored:.*?\}/.exec(server.read('flow.yaml'))?.[0];
  expect(server.read('flow.yaml')).not.toContain('planted-secret');

  await canvas.box('write').click();
  await canvas.box('InvokeHTTP').click({ modifiers: ['Shift'] });
  await page.keyboard.press('Delete');
  await expect(canvas.boxes).toHaveCount(1);
  expect(server.read('flow.yaml')).not.toContain('PutFile');
  await canvas.shot('deleted');

  await page.keyboard.press('Control+z');
  await expect(canvas.queue('make', 'write')).toBeVisible();
  expect(server.read('flow.yaml')).toContain('#{folder}');
  expect(server.read('flow.yaml')).toContain(stored);
  await expect(canvas.button('Redo')).toBeEnabled();
  await page.keyboard.press('Control+Shift+z');
  await expect(canvas.boxes).toHaveCount(1);
});

test('moves, pastes, groups and settings are undone in turn', async ({ open, canvas, server, page }) => {
  await open(pair);
  await canvas.box('write').dragTo(page.locator('.board'), { targetPosition: { x: 200, y: 600 }, steps: 4 });
  await expect.poll(() => server.read('flow.yaml')).not.toContain('[0, 200]');
  await page.keyboard.press('Control+a');
  await page.keyboard.press('Control+c');
  await page.keyboard.press('Control+v');
  await expect(canvas.boxes).toHaveCount(4);
  await expect(canvas.box('write_2')).toHaveClass(/selected/);
  await page.keyboard.press('Control+g');
  await canvas.fill({ Name: 'copies' }, canvas.dialog);
  await page.keyboard.press('Enter');
  await expect(canvas.boxes).toHaveCount(3);
  await canvas.button('Tidy the layout').click();
  await expect(page.getByTitle('Undo tidy')).toBeVisible();
  await canvas.box('make').dblclick();
  await canvas.tab('Settings');
  await canvas.fill({ Name: 'source', Comment: 'For trying things', 'Run schedule': '5 sec' });
  await canvas.field('Green').check();
  await canvas.apply();
  await canvas.shot('settings');
  await canvas.box('copies', 'Group').dblclick();
  await expect(page.getByLabel('Groups')).toContainText('copies');
  await expect(page.locator('.queue')).toHaveCount(1);
  await canvas.button('pair').click();

  for (const step of ['change source', 'tidy the layout', 'group 3 items', 'paste 3 items', 'move write']) {
    await page.getByTitle(`Undo ${step}`).click();
  }
  await expect(page.getByText('Undone: move write')).toBeVisible();
  expect(server.read('flow.yaml')).toMatch(/\[0, 0\][^]*\[0, 200\]/);
  expect(server.read('flow.yaml')).not.toMatch(/source|trying|5 sec|color|copies|PutFile[^]*PutFile/);
});

test('two browsers editing at once lose no change', async ({ open, canvas, second, server }) => {
  await open(pair);
  await second.logIn(server.url);
  for (const each of [canvas, second]) await each.box('make').dblclick();
  await canvas.fill({ 'Custom Text': 'from the first' });
  await second.fill({ 'Batch Size': '7' });
  await Promise.all([canvas.apply(), second.apply()]);
  await expect(second.field('Custom Text')).toHaveText('from the first');
  await expect(canvas.field('Batch Size')).toHaveText('7');

  await canvas.fill({ 'Batch Size': '8' });
  await second.fill({ 'Batch Size': '9' });
  await second.apply();
  await expect(canvas.panel).toContainText('Someone else has changed Batch Size to "9"');
  await expect(canvas.button('Apply')).toBeDisabled();
  await canvas.shot('clash');
  await canvas.button('Keep mine').click();
  await canvas.apply();

  await second.button('Undo').click();
  await expect(second.page.getByRole('alert')).toContainText('Someone else has changed Batch Size');
  await Promise.all([canvas.add('LogAttribute', 150, 100), second.add('DebugFlow', 150, 650)]);
  for (const each of [canvas, second]) await expect(each.boxes).toHaveCount(4);
  expect(server.read('flow.yaml')).toMatch(/from the first.*batch_size: 8/);
});

test('markup in a name, a comment, a label or a message shows as text', async ({ open, canvas, page }) => {
  const markup = '<img src=x onerror=alert(1)><b>bold</b>';
  await open(pair);
  await canvas.box('write').dblclick();
  await canvas.fill({ Directory: `flow.yaml/${markup}` });
  await canvas.tab('Settings');
  await canvas.fill({ Name: markup, Comment: markup });
  await canvas.apply();
  await expect(canvas.box(markup)).toContainText(markup);
  await canvas.button('Start', canvas.panel).click();
  await canvas.menu(canvas.box('make'), 'Run once');
  await expect(canvas.box(markup).getByLabel('Bulletin')).toBeVisible();
  await canvas.shot('trouble');
  await canvas.button('Add label').click();
  await canvas.fill({ Text: markup });
  await canvas.apply();
  await expect(page.locator('.note')).toHaveText(markup);
  await canvas.button('Bulletins').click();
  await expect(canvas.dialog).toContainText(markup);
  await canvas.shot('bulletins');
  await page.keyboard.press('Escape');
  await canvas.button('Search the flow').click();
  await page.keyboard.type('bold');
  await expect(canvas.dialog).toContainText(markup);
  await canvas.shot('search');
  await expect(page.locator('img[src=x], b:text-is("bold")')).toHaveCount(0);
});

test('a flow is built and run from the keyboard, with completion', async ({ open, canvas, server, page }) => {
  const keys = async (...presses: string[]) => {
    for (const press of presses) await page.keyboard.press(press);
  };
  await open('name: keys\nparameters: {folder: out}\n');
  await expect(canvas.button('Add PutFile')).toBeVisible();
  await keys('a');
  await page.keyboard.type('putfile\n');
  await expect(canvas.field('Directory')).toBeVisible();
  await keys('Tab', 'Tab');
  await page.keyboard.type('#{fo');
  await page.getByRole('option', { name: 'folder' }).click();
  await page.keyboard.type("/${literal('A'):toLow");
  await canvas.shot('completion');
  await page.getByRole('option', { name: 'toLower' }).click();
  await expect(canvas.field('Directory')).toHaveAttribute('aria-invalid', 'true');
  await page.keyboard.type('}\n');
  await expect(canvas.panel).toContainText('Saved');
  await keys('Escape', 'a');
  await page.keyboard.type('generate\n');
  await expect(canvas.field('Batch Size')).toBeVisible();
  await keys('Escape', 'c', 'ArrowDown');
  await canvas.shot('connect');
  await keys('Tab', 'Enter');
  await expect(canvas.queue('GenerateFlowFile', 'PutFile')).toBeVisible();
  await expect(canvas.dialog).toBeHidden();
  await keys('Escape', 'Control+Enter');
  await expect.poll(() => server.list('out/a').length).toBeGreaterThan(0);
  await expect(canvas.box('PutFile')).toContainText('Running');
  await keys('Control+.');
  await expect(canvas.box('PutFile')).toContainText('Stopped');

  const before = server.read('flow.yaml');
  await canvas.box('PutFile').focus();
  await keys('Enter', 'ArrowLeft');
  await expect.poll(() => server.read('flow.yaml')).not.toBe(before);
  await keys('Control+z');
  await expect.poll(() => server.read('flow.yaml')).toBe(before);
  await keys('?');
  await expect(canvas.dialog).toContainText('Run once');
  await canvas.shot('shortcuts');
});

test('a group is wired through its ports, and to a funnel', async ({ open, canvas, server, page }) => {
  await open(pair);
  await canvas.menu(canvas.queue('make', 'write'), 'Delete');
  await canvas.button('Add group').dragTo(page.locator('.board'), { targetPosition: { x: 200, y: 150 } });
  await canvas.box('Group', 'Group').dblclick();
  await expect(page.getByText('Nothing is here yet')).toBeVisible();
  await canvas.button('Add input').click();
  await expect(canvas.box('in', 'Input port')).toBeVisible();
  await canvas.button('Add funnel').click();
  await expect(canvas.box('Funnel', 'Funnel')).toBeVisible();
  await canvas.button('Add output').click();
  await expect(canvas.box('out', 'Output port')).toBeVisible();
  await canvas.connect(canvas.box('in', 'Input port'), canvas.box('Funnel', 'Funnel'));
  await canvas.connect(canvas.box('Funnel', 'Funnel'), canvas.box('out', 'Output port'));
  await canvas.shot('ports');
  await page.goBack();
  await canvas.button('Close panel').click();
  await canvas.connect(canvas.box('make'), canvas.box('Group', 'Group'), 'success');
  await canvas.connect(canvas.box('Group', 'Group'), canvas.box('write'));

  await canvas.button('Parameters').click();
  await canvas.fill({ folder: 'elsewhere' });
  await canvas.apply();
  await canvas.shot('parameters');
  await page.locator('.board').click({ position: { x: 20, y: 20 } });
  await canvas.button('Start all').click();
  await expect.poll(() => server.list('elsewhere').length).toBeGreaterThan(0);
});

test('500 processors are laid out, found and panned', async ({ open, canvas, page }) => {
  await open(large(500));
  await expect(canvas.boxes).toHaveCount(500);
  await canvas.shot('large');
  await page.keyboard.press('/');
  await page.keyboard.type('p333');
  await canvas.dialog.getByRole('button', { name: /^p333 Processor/ }).click();
  await expect(canvas.box('p333')).toContainText('UpdateAttribute');
  await expect(canvas.box('p333')).toBeInViewport({ ratio: 0.99 });
  await expect.poll(() => canvas.boxes.count()).toBeLessThan(60);
  await canvas.shot('large-near');
  await page.getByLabel('Minimap').dragTo(page.getByRole('toolbar'), { steps: 3 });
  await expect(canvas.box('p333')).toBeHidden();
});
