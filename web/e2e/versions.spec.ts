import { readFileSync } from 'node:fs';
import { expect, test } from './fixtures';
import { markup, showsAsText } from './markup';

const escaped = markup.replace('<', '&lt;');

const template = `<template encoding-version="1.3"><name>Parcels</name><snippet>
  <processors>
    <id>a</id><name>Store</name><type>org.apache.nifi.processors.standard.PutFile</type><position><x>0</x><y>0</y></position>
    <config><properties><entry><key>Directory</key><value>out</value></entry></properties></config>
  </processors>
  <processors>
    <id>b</id><name>${escaped}</name><type>org.apache.nifi.processors.script.ExecuteScript</type><position><x>0</x><y>200</y></position>
  </processors>
</snippet></template>`;

test('a NiFi flow is uploaded, kept in versions, imported again and downloaded', async ({ server, canvas, open }) => {
  const { page, panel, dialog } = canvas;
  const confirm = async (button: string) => {
    await canvas.button(`${button}…`).click();
    await canvas.button(button, dialog).click();
    await expect(dialog).toBeHidden();
  };
  const command = async (name: string) => {
    await canvas.button('More actions').click();
    await page.getByRole('menuitem', { name }).click();
  };
  await open();
  await canvas.button('Upload a NiFi flow…').click();
  await canvas.field('File', dialog).setInputFiles({ name: 'parcels.xml', mimeType: 'text/xml', buffer: Buffer.from(template) });
  await canvas.shot('upload');
  await canvas.button('Upload', dialog).click();
  await expect(dialog).toContainText('No counterpart');
  await showsAsText(dialog);
  await canvas.shot('report');
  await canvas.button('Close', dialog).click();

  await canvas.menu(canvas.box('Parcels', 'Group'), 'Versions');
  await canvas.button('Start version control…').click();
  await canvas.button('Add a registry').click();
  await canvas.fill({ Name: 'team', Repository: 'team.git' }, dialog);
  await canvas.button('Add', dialog).click();
  await expect(canvas.field('Registry', dialog).getByRole('option', { selected: true })).toHaveText('team');
  await canvas.fill({ Bucket: 'post', Comment: markup }, dialog);
  await canvas.shot('version-start');
  await canvas.button('Commit', dialog).click();
  await showsAsText(panel.getByRole('list', { name: 'Versions' }));
  await expect(canvas.box('Parcels', 'Group').getByLabel('Up to date')).toBeVisible();

  await canvas.box('Parcels', 'Group').dblclick();
  const change = async (Directory: string) => {
    await canvas.box('Store').dblclick();
    await canvas.tab('Properties');
    await canvas.fill({ Directory });
    await canvas.apply();
    await page.getByRole('button', { name: /^Changed/ }).click();
    await expect(panel.locator('ins')).toHaveText(Directory);
  };
  await change(markup);
  await canvas.shot('version-changes');
  await confirm('Revert');
  await expect.poll(() => server.read('flow.yaml')).toMatch(/directory: out/i);
  await change('elsewhere');
  await confirm('Commit');
  await canvas.button('Use…').click();
  await canvas.button('Change version', dialog).click();
  await expect(canvas.button('Newer version')).toBeVisible();
  expect(server.read('flow.yaml')).not.toContain('elsewhere');
  await canvas.shot('versions');
  await change('mine');
  await canvas.button('Commit…').click();
  await expect(canvas.button('Commit', dialog)).toBeDisabled();
  await dialog.getByLabel('Commit over the newer version').check();
  await canvas.shot('version-force');
  await canvas.button('Commit', dialog).click();
  await expect(canvas.button('Up to date')).toBeVisible();
  await confirm('Stop version control');
  await expect(panel).toContainText('not under version control');

  await canvas.button('test').click();
  await page.keyboard.press('Escape');
  await command('Import from a registry…');
  await canvas.field('Registry', dialog).selectOption('team');
  await expect(canvas.field('Version', dialog).getByRole('option')).toHaveCount(3);
  await canvas.shot('version-import');
  await canvas.button('Import', dialog).click();
  await expect(canvas.boxes).toHaveCount(2);
  await command('Download as a NiFi flow…');
  await canvas.shot('download');
  const download = page.waitForEvent('download');
  await canvas.button('Download', dialog).click();
  expect(readFileSync(await (await download).path(), 'utf8')).toContain('"mine"');
});
