import { expect, test } from '@playwright/test';
import { layOut } from '../src/canvas/layout';
import { around, overlap, route } from '../src/canvas/routing';

test('in random flows no box covers a box, and no label covers either', () => {
  let seed = 1;
  const below = (n: number) => (seed = (seed * 48_271) % 2_147_483_647) % n;
  const size = { width: 256, height: 84 };
  for (let round = 0; round < 100; round++) {
    const ids = Array.from({ length: 2 + below(14) }, (_, i) => `box${i}`);
    const pairs = ids.slice(1).map((_, i) => [below(i + 1), i + 1]);
    pairs.push([below(ids.length), below(ids.length)], [below(ids.length), below(ids.length)]);
    const links = pairs.map(([from, to], i) => ({ id: `link${i}`, from: `box${from}`, to: `box${to}`, labelWidth: 124 }));
    const places = layOut(new Map(ids.map((id) => [id, size])), links);
    const boxes = new Map(Object.entries(places).map(([id, place]) => [id, { ...place, ...size }]));
    // An empty queue's label is this large.
    const labels = [...route(boxes, links).values()].map(({ label }) => around(label, 80, 22));
    const all = [...boxes.values(), ...labels];
    expect(all).toHaveLength(ids.length + links.length);
    expect(
      all.filter((a, i) => all.slice(0, i).some((b) => overlap(a, b))),
      `round ${round}`,
    ).toEqual([]);
  }
});
