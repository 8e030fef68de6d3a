import { readFileSync } from 'node:fs';
import { expect, test, type Canvas } from './fixtures';
import { markup, showsAsText } from './markup';

const splitting = `name: orders
processors:
  read: {type: GetFile, properties: {input_directory: in}, routes: {success: split}}
  split: {type: SplitText, properties: {line_split_count: 1}, routes: {splits: shout}}
  shout:
    type: ReplaceText
    properties: {search_value: o, replacement_value: O}
    routes: {success: tag}
  tag: {type: UpdateAttribute, properties: {attributes: {note: "${markup}"}}, routes: {success: write}}
  write: {type: PutFile, state: stopped, properties: {directory: out}}
`;

const failing = `name: failing
processors:
  list: {type: ListFile, schedule: 1 sec, properties: {input_directory: in}, routes: {success: fetch}}
  fetch: {type: FetchFile, routes: {success: write}}
  write: {type: PutFile, properties: {directory: out, create_missing_directories: false}}
`;

const row = (canvas: Canvas, text: string) => canvas.page.getByRole('row').filter({ hasText: text });

test('a FlowFile is followed from its queue through its lineage, and replayed', async ({ server, canvas, second, open }) => {
  const { page, panel, dialog } = canvas;
  server.write(`in/${markup}.txt`, `one\ntwo ${markup}\nthree\n`);
  await open(splitting);
  await expect(canvas.queue('tag', 'write')).toContainText('3');
  await canvas.queue('tag', 'write').dblclick();
  await expect(panel.getByRole('row')).toHaveCount(4);
  await showsAsText(panel);
  await canvas.shot('queue');
  await panel.getByRole('row').nth(2).click();
  await expect(dialog.getByLabel('Text')).toHaveText('twO <img src=x OnerrOr=alert(1)>');
  await dialog.getByRole('tab', { name: 'Attributes' }).click();
  await showsAsText(row(canvas, 'note'));
  await canvas.shot('attributes');

  await canvas.button('Lineage').click();
  const step = (name: RegExp) => page.getByRole('button', { name });
  await expect(page.locator('.life')).toHaveCount(2);
  await showsAsText(page.locator('.family'));
  await step(/shout/).click();
  await expect(page.locator('.life.traced')).toBeInViewport({ ratio: 0.99 });
  await canvas.tab('Content');
  await expect(panel.getByLabel('Text')).toContainText('twO');
  await canvas.button('Before').click();
  await showsAsText(panel.getByLabel('Text'));
  await canvas.shot('event-content');
  await step(/tag/).click();
  await canvas.tab('Attributes');
  await showsAsText(panel.locator('ins'));
  await canvas.shot('event-attributes');
  await page.getByRole('slider', { name: 'Time' }).press('ArrowLeft');
  await expect(step(/tag/)).toHaveClass(/ahead/);
  await expect(step(/shout/)).not.toHaveClass(/ahead/);

  await canvas.button('Replay…').click();
  await canvas.button('Replay', dialog).click();
  await expect(step(/^REPLAY/)).toBeVisible();
  await canvas.button('Close panel').click();
  await page.locator('.life', { hasText: 'RECEIVE' }).locator('.life-head').click();
  await expect(page.locator('.life')).toHaveCount(5);
  await canvas.shot('lineage');

  await canvas.button('Provenance').click();
  await expect(row(canvas, 'RECEIVE')).toBeVisible();
  await canvas.shot('provenance');
  await canvas.fill({ Attribute: 'fragment.index=3' }, page.getByRole('search'));
  await page.getByLabel('Event type').selectOption('FORK');
  await canvas.button('Search').click();
  await expect(page.getByRole('row')).toHaveCount(2);
  await row(canvas, 'FORK').click();
  await showsAsText(panel.locator('.facts'));
  await canvas.shot('event');

  await test.step('a user who may not read data is told why', async () => {
    server.addUser('vera', 'viewer');
    const refused: string[] = [];
    await second.logIn(server.url, 'vera');
    second.page.on('response', (response) => response.status() >= 400 && refused.push(response.url()));
    await second.queue('tag', 'write').dblclick();
    await expect(second.panel).toContainText('needs the right to read data');
    await second.button('Provenance').click();
    await row(second, 'RECEIVE').getByLabel('Show lineage').click();
    await expect(second.page.locator('.life')).toHaveCount(5);
    await second.tab('Content');
    await expect(second.panel).toContainText('needs the right to read data');
    await second.shot('no-data');
    await second.button('Audit').click();
    await expect(second.page.getByText('Nothing has been recorded.')).toBeVisible();
    expect(refused).toEqual([]);
  });

  await canvas.button('Canvas').click();
  await expect(canvas.queue('tag', 'write')).toContainText('4');
  await canvas.menu(canvas.queue('tag', 'write'), 'Empty queue…');
  await canvas.button('Drop', dialog).click();
  await expect(page.getByText('Dropped 4 FlowFiles')).toBeVisible();
});

test('parked failures show their cause and content, and are retried or dropped', async ({ server, canvas, open }) => {
  const { page, panel, dialog } = canvas;
  // The first page of text ends inside an é.
  const large = `n,words\n1,${markup}\n${`2,${'x'.repeat(97)}\n`.repeat(654)}3,`.padEnd(65_535, 'x') + 'é\n4,last\n';
  server.write('in/large.csv', large);
  server.write(`in/${markup}`, 'small');
  await open(failing);
  await canvas.button('2 parked').click();
  await expect(page.getByLabel('Causes')).toContainText('out');
  await page.getByText('FlowFiles', { exact: true }).click();
  await showsAsText(page.getByRole('table'));
  await canvas.shot('parked-page');

  await row(canvas, 'large.csv').click();
  await expect(dialog.getByLabel('Text')).toContainText(/xé$/);
  await canvas.button('Next page').click();
  await expect(dialog.getByLabel('Text')).toHaveText('4,last');
  await canvas.button('Hex').click();
  await expect(dialog.getByLabel('Hex')).toContainText('00000000 6e 2c 77 6f');
  await canvas.shot('hex');
  await canvas.button('Table').click();
  await showsAsText(dialog.getByRole('table'));
  await canvas.shot('table');
  await canvas.button('Last page').click();
  await expect(dialog.getByRole('row').last()).toHaveText('4last');
  const download = page.waitForEvent('download');
  await dialog.getByRole('link', { name: 'Download' }).click();
  expect(readFileSync(await (await download).path(), 'utf8')).toBe(large);
  await canvas.button('Drop…').click();
  await canvas.button('Drop', dialog).click();
  await expect(dialog).toBeHidden();

  await canvas.button('write').click();
  await canvas.fill({ Directory: markup });
  await canvas.field('Create Missing Directories').selectOption('true');
  await canvas.apply();
  await canvas.tab('Parked');
  await expect(panel.getByRole('row')).toHaveCount(2);
  await canvas.shot('parked');
  await canvas.button('Retry all').click();
  await expect.poll(() => server.list(markup)).toEqual([markup]);
  await expect(panel).toContainText('Nothing is parked');
  await canvas.tab('Charts');
  await expect(panel.getByRole('figure', { name: 'FlowFiles Failed' }).locator('b')).toHaveText('2');
  await canvas.shot('charts');

  await canvas.box('list').click();
  await canvas.tab('State');
  await showsAsText(panel.getByRole('table'));
  await canvas.shot('state');
  await canvas.button('Clear…').click();
  await canvas.button('Clear', dialog).click();
  await expect.poll(() => server.list(markup)).toContain('large.csv');

  await canvas.menu(canvas.box('write'), 'Audit trail');
  await showsAsText(page.getByRole('table'));
  await canvas.shot('audit');
});

test('a large lineage and search unfold in parts, and orphaned FlowFiles find a new processor', async ({
  server,
  canvas,
  open,
}) => {
  const { page, dialog } = canvas;
  const merging = `name: merging
processors:
  read: {type: GetFile, properties: {input_directory: in}, routes: {success: split}}
  split: {type: SplitText, properties: {line_split_count: 1}, routes: {splits: merge}}
  merge: {type: MergeContent, properties: {merge_strategy: defragment}, routes: {merged: wait}}
  wait: {type: PutFile, state: stopped, properties: {directory: never}}
  write: {type: PutFile, properties: {directory: out}}
`;
  server.write('in/lines.txt', 'x\n'.repeat(60));
  await open(merging);
  await expect(canvas.queue('merge', 'wait')).toContainText('1');
  await canvas.button('Provenance').click();
  await expect(page.getByRole('row')).toHaveCount(101);
  await canvas.button('Show older events').click();
  await expect(page.getByRole('row')).toHaveCount(124);
  await row(canvas, 'merged').getByLabel('Show lineage').click();
  await expect(page.locator('.life')).toHaveCount(22);
  await canvas.shot('lineage-large');
  await canvas.button('Show more parents').click();
  await expect(page.locator('.life')).toHaveCount(62);
  await expect(page.locator('.react-flow__edge')).toHaveCount(120);
  await expect(page.locator('.life.traced')).toBeInViewport({ ratio: 0.99 });
  await expect(canvas.button('Show more parents')).toBeHidden();
  await expect(canvas.button('Show more children')).toBeHidden();
  await canvas.shot('lineage-unfolded');

  await page.goto('about:blank');
  await server.kill();
  await server.start(merging.replace('merged: wait', 'merged: write').replace(/ {2}wait.*\n/, ''));
  await page.goto(server.url);
  await canvas.button('Retry or drop them').click();
  await canvas.shot('orphans');
  await canvas.button('Retry in…').click();
  await canvas.field('Processor', dialog).selectOption('write');
  await canvas.button('Retry', dialog).click();
  await expect.poll(() => server.list('out')).toEqual(['lines.txt']);
});
