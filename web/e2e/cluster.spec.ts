import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { expect, test } from './fixtures';
import { pair } from './flows';

test('a processor is kept to the primary node, and a connection is balanced', async ({ server, canvas, open }) => {
  // No FlowFile crosses, so a broker that hangs up will do.
  const broker = createServer((socket) => socket.destroy())
    .listen(0, '127.0.0.1')
    .unref();
  await once(broker, 'listening');
  await open(`${pair}settings: {balance_through: kafka}
services:
  kafka: {type: Kafka3ConnectionService, properties: {bootstrap_servers: "127.0.0.1:${(broker.address() as AddressInfo).port}"}}
`);
  await canvas.box('make').dblclick();
  await canvas.tab('Settings');
  await canvas.field('Runs on').selectOption('The primary node');
  await canvas.apply();
  await expect(canvas.box('make').getByLabel('Primary node only')).toBeVisible();
  await canvas.queue('make', 'write').click();
  await canvas.field('Load balancing').selectOption('To one node for each value of an attribute');
  await canvas.fill({ 'Attribute to balance by': 'customer' });
  await canvas.apply();
  await expect(canvas.queue('make', 'write').getByLabel('Balanced')).toBeVisible();
  expect(server.read('flow.yaml')).toMatch(/balance: by_attribute.*balance_attribute: customer/s);
  expect(server.read('flow.yaml')).toContain('execution: primary');
  await canvas.shot('balancing');
});
