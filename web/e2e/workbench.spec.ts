import { expect, test } from './fixtures';
import { markup, showsAsText } from './markup';

const flow = `name: orders
services:
  csv: {type: CSVReader}
  json: {type: JsonRecordSetWriter}
processors:
  read: {type: GetFile, properties: {input_directory: in}, routes: {success: sort}}
  sort:
    type: QueryRecord
    state: stopped
    properties:
      record_reader: csv
      record_writer: json
      queries:
        large: select * from FLOWFILE where amount > 100
        totals: select country, sum(amount) as total from FLOWFILE group by all order by 1
    routes: {large: drop, totals: drop}
`;

test('the workbench completes columns, and shows the rows of each route as they are typed', async ({ server, canvas, open }) => {
  const { page } = canvas;
  server.write('in/orders.csv', `id,country,amount,${markup}\n1,FR,250,${markup}\n2,DE,40,\n3,FR,120.5,gift\n`);
  await open(flow);
  await expect(canvas.queue('read', 'sort')).toContainText('1');
  await canvas.box('sort').dblclick();
  await canvas.button('Try the queries in the SQL workbench').click();
  const large = page.getByRole('region', { name: 'large' });
  const input = page.getByRole('region', { name: 'Input' });
  await expect(input).toContainText('Queued: orders.csv');
  await expect(input.getByRole('columnheader').first()).toContainText('BIGINT');
  await expect(large).toContainText('2 rows');
  await expect(page.getByRole('table', { name: 'Rows of totals' })).toContainText('FR370.5');
  await showsAsText(large);
  await canvas.shot('workbench');

  const sql = page.getByLabel('SQL of large');
  await sql.fill('select id from FLOWFILE where ');
  await sql.pressSequentially('coun');
  await expect(large.getByRole('alert')).toContainText('coun');
  await canvas.shot('workbench-typing');
  await large.getByRole('option', { name: 'country' }).click();
  await sql.pressSequentially(" = 'DE'");
  await expect(large.getByRole('cell')).toHaveText(['2']);

  await page
    .getByLabel('Sample file')
    .setInputFiles({ name: 'more.csv', mimeType: 'text/csv', buffer: Buffer.from('id,country,amount\n7,DE,1\n8,DE,2\n') });
  await expect(large.getByRole('cell')).toHaveText(['7', '8']);
  expect(server.read('flow.yaml')).not.toContain("'DE'");
  await canvas.button('Apply').click();
  await expect.poll(() => server.read('flow.yaml')).toContain("select id from FLOWFILE where country = 'DE'");

  await canvas.button('Back to the canvas').click();
  await canvas.button('Start', canvas.panel).click();
  await expect(canvas.queue('read', 'sort')).not.toContainText('1');
  await canvas.menu(canvas.box('sort'), 'SQL workbench');
  await expect(input.getByRole('option')).toHaveText([/^Recent: orders.csv/]);
  await expect(large.getByRole('cell')).toHaveText(['2']);
});

test('the workbench uses what is not applied yet, and lets a viewer try without saving', async ({
  server,
  canvas,
  second,
  open,
}) => {
  const sample = (text: string) => ({ name: 'sample', mimeType: 'text/plain', buffer: Buffer.from(text) });
  await open(
    `${flow.replace('services:', 'services:\n  lines: {type: JsonTreeReader}')}  fresh: {type: QueryRecord, state: stopped}\n`,
  );
  await canvas.box('fresh').dblclick();
  await canvas.field('Record Reader').selectOption({ label: 'lines' });
  await canvas.button('Try the queries in the SQL workbench').click();
  await canvas.shot('workbench-empty');
  await canvas.page.getByLabel('Sample file').setInputFiles(sample('a,b\n'));
  await expect(canvas.page.getByRole('region', { name: 'Input' }).getByRole('alert')).toBeVisible();
  await canvas.page.getByLabel('Sample file').setInputFiles(sample('{"a": 5}'));
  await canvas.page.getByLabel('Name of a new route').fill('all');
  await canvas.button('Add').click();
  await expect(canvas.page.getByRole('table', { name: 'Rows of all' }).getByRole('cell')).toHaveText(['5']);
  await canvas.shot('workbench-new');

  server.addUser('vera', 'viewer', '--read-data');
  await second.logIn(server.url, 'vera');
  await second.menu(second.box('sort'), 'SQL workbench');
  await second.page.getByLabel('Sample file').setInputFiles(sample('country,amount\nFR,2\n'));
  await second.page.getByLabel('SQL of large').fill('select amount * 21 from FLOWFILE');
  await expect(second.page.getByRole('table', { name: 'Rows of large' }).getByRole('cell')).toHaveText(['42']);
  await expect(second.button('Apply')).toBeHidden();
});
