import dagre from '@dagrejs/dagre';
import { labelHeight, type Box, type Link, type Point } from './routing';

type Sizes = Map<string, { width: number; height: number }>;
const gap = 120;

/** The sets of boxes that connections join, each with its connections. */
function islands(sizes: Sizes, links: Link[]) {
  const of = new Map([...sizes.keys()].map((id) => [id, { ids: [id], links: [] as Link[] }]));
  for (const link of links) {
    const [a, b] = [of.get(link.from), of.get(link.to)];
    if (!a || !b) continue;
    if (a !== b) {
      a.ids.push(...b.ids);
      a.links.push(...b.links);
      for (const id of b.ids) of.set(id, a);
    }
    a.links.push(link);
  }
  return [...new Set(of.values())];
}

function rank(ids: string[], links: Link[], sizes: Sizes) {
  const graph = new dagre.graphlib.Graph({ multigraph: true });
  const size: Partial<Box> = {};
  // The default ranker is a little tidier, and takes seconds on hundreds of boxes.
  graph.setGraph(
    Object.assign(size, { nodesep: 56, ranksep: 44, edgesep: 24, ranker: ids.length > 80 ? 'tight-tree' : 'network-simplex' }),
  );
  const boxes = ids.map((id) => [id, { x: 0, y: 0, width: 0, height: 0, ...sizes.get(id) }] as const);
  for (const [id, box] of boxes) graph.setNode(id, box);
  for (const link of links)
    graph.setEdge(link.from, link.to, { width: link.labelWidth, height: labelHeight, labelpos: 'c' }, link.id);
  dagre.layout(graph);
  return { boxes, width: size.width ?? 0, height: size.height ?? 0 };
}

/** Places boxes so that data runs downwards. Parts that are not connected go side by side, in rows. */
export function layOut(sizes: Sizes, links: Link[], origin: Point = { x: 0, y: 0 }) {
  const parts = islands(sizes, links).map((island) => rank(island.ids, island.links, sizes));
  const area = parts.reduce((sum, part) => sum + (part.width + gap) * (part.height + gap), 0);
  const rowWidth = Math.max(1400, Math.sqrt(area * 1.7));
  const positions: Record<string, Point> = {};
  let [x, y, rowHeight] = [0, 0, 0];
  for (const part of parts) {
    if (x > 0 && x + part.width > rowWidth) [x, y, rowHeight] = [0, y + rowHeight + gap, 0];
    for (const [id, box] of part.boxes) {
      positions[id] = {
        x: Math.round(origin.x + x + box.x - box.width / 2),
        y: Math.round(origin.y + y + box.y - box.height / 2),
      };
    }
    x += part.width + gap;
    rowHeight = Math.max(rowHeight, part.height);
  }
  return positions;
}
