import { expect, test, type Canvas } from './fixtures';
import { example } from './server';

test('moving files is built and run by clicking', async ({ open, canvas, server }) => {
  await open();
  await canvas.add('GetFile', 200, 90);
  await expect(canvas.box('GetFile')).toContainText('Invalid');
  await expect(canvas.panel).toContainText('Input Directory is required');
  await canvas.shot('invalid');
  await canvas.fill({ 'Input Directory': 'in' });
  await canvas.apply();
  await canvas.add('PutFile', 200, 270);
  await canvas.fill({ Directory: 'out' });
  await canvas.apply();
  await canvas.add('UpdateAttribute', 200, 450);
  await canvas.entry('Attributes', 'filename', '${now():toNumber()}-${filename}');
  await canvas.apply();
  await canvas.add('PutFile', 200, 630, 'PutFile 2');
  await canvas.fill({ Directory: 'conflicts' });
  await canvas.apply();
  await canvas.connect(canvas.box('GetFile'), canvas.box('PutFile'), 'success');
  await canvas.connect(canvas.box('PutFile'), canvas.box('UpdateAttribute'), 'failure');
  await canvas.connect(canvas.box('UpdateAttribute'), canvas.box('PutFile 2'), 'success');

  server.write('in/note.txt', 'first');
  await canvas.menu(canvas.box('GetFile'), 'Start');
  await expect(canvas.queue('GetFile', 'PutFile')).toContainText('1 · 5 B');
  expect(server.list('out')).toEqual([]);

  await canvas.page.locator('.board').click({ position: { x: 600, y: 60 } });
  await canvas.button('Start all').click();
  await expect.poll(() => server.read('out/note.txt')).toBe('first');
  server.write('in/note.txt', 'second');
  await expect.poll(() => server.list('conflicts')).toEqual([expect.stringMatching(/^\d{13}-note\.txt$/)]);
  await expect(canvas.box('PutFile 2')).toContainText('In 1');
  await canvas.shot('move-files');
});

async function newService(canvas: Canvas, role: string, type: string, values: Record<string, string> = {}) {
  await canvas.button(`New ${role}`).click();
  await canvas.dialog.getByRole('cell', { name: type, exact: true }).click();
  await canvas.fill(values, canvas.dialog);
  await canvas.shot(type);
  await canvas.button('Apply and enable').click();
  await expect(canvas.dialog).toBeHidden();
}

async function useServices(canvas: Canvas) {
  await canvas.field('Record Reader').selectOption('CSVReader');
  await canvas.field('Record Writer').selectOption('CSVRecordSetWriter');
}

test('filtering sales with SQL is built and run by clicking, in its three shapes', async ({ open, canvas, server }) => {
  const sales = example('sales/sales.csv');
  const wanted = sales
    .split(/\r?\n/)
    .map((row) => row.split(';'))
    .filter((row) => row[5]?.trim() === 'France' && Number(row[3]) > 1)
    .map((row) => `${row[0]};${row[1]}`)
    .sort();
  const rowsIn = (dir: string) =>
    server
      .list(dir)
      .flatMap((name) => server.read(`${dir}/${name}`).trim().split('\n').slice(1))
      .map((row) => row.split(';', 2).join(';'))
      .sort();
  expect(wanted.length).toBeGreaterThan(10);

  await open();
  await canvas.add('GetFile', 170, 70);
  await canvas.fill({ 'Input Directory': 'in' });
  await canvas.apply();
  await canvas.add('QueryRecord', 170, 330);
  await newService(canvas, 'record reader', 'CSVReader');
  await newService(canvas, 'record writer', 'CSVRecordSetWriter', { 'Value Separator': ';' });
  await canvas.field('Include Zero Record FlowFiles').selectOption('false');
  await canvas.entry('Queries', 'france', "select * from Flowfile where Country = 'France' and Units > 1");
  await canvas.apply();
  await canvas.add('PutFile', 170, 660);
  await canvas.fill({ Directory: 'a' });
  await canvas.apply();
  await canvas.connect(canvas.box('GetFile'), canvas.box('QueryRecord'), 'success');
  await canvas.connect(canvas.box('QueryRecord'), canvas.box('PutFile'), 'france');

  async function runInto(dir: string) {
    await canvas.box('PutFile').dblclick();
    if (dir !== 'a') {
      await canvas.fill({ Directory: dir });
      await canvas.apply();
    }
    await canvas.page.locator('.board').click({ position: { x: 20, y: 20 } });
    await canvas.button('Start all').click();
    server.write('in/sales.csv', sales);
    await expect.poll(() => rowsIn(dir), { timeout: 60_000 }).toEqual(wanted);
  }

  async function redirect(from: string, to: string, instead: string) {
    await canvas.menu(canvas.queue(from, to), 'Redirect to…');
    await canvas.field('To', canvas.dialog).selectOption(instead);
    await canvas.button('Redirect').click();
    await expect(canvas.queue(from, instead)).toBeVisible();
  }

  await runInto('a');
  await canvas.box('QueryRecord').dblclick();
  await canvas.shot('sales');

  await canvas.add('SplitRecord', 580, 190);
  await useServices(canvas);
  await canvas.fill({ 'Records Per Split': '10' });
  await canvas.apply();
  await canvas.add('UpdateAttribute', 580, 480);
  await canvas.entry('Attributes', 'filename', '${uuid}.csv');
  await canvas.apply();
  await redirect('GetFile', 'QueryRecord', 'SplitRecord');
  await canvas.connect(canvas.box('SplitRecord'), canvas.box('QueryRecord'), 'splits');
  await redirect('QueryRecord', 'PutFile', 'UpdateAttribute');
  await canvas.connect(canvas.box('UpdateAttribute'), canvas.box('PutFile'), 'success');
  await runInto('b');

  await canvas.add('MergeRecord', 170, 510);
  await useServices(canvas);
  await canvas.panel.getByText('More properties').click();
  await canvas.fill({ 'Minimum Bin Size': '10 KB', 'Max Bin Age': '1 sec' });
  await canvas.apply();
  await redirect('QueryRecord', 'UpdateAttribute', 'MergeRecord');
  await canvas.connect(canvas.box('MergeRecord'), canvas.box('UpdateAttribute'), 'merged');
  await runInto('c');
  expect(server.list('c').length).toBeLessThan(server.list('b').length);
  await canvas.shot('sales-merged');
});
