/** A lineage as FlowFiles that each list their steps. The API has a node for every event, which takes far more room. */
import dagre from '@dagrejs/dagre';
import type { OnNode } from './api';

export interface LineageNode extends OnNode {
  id: string;
  type: 'FLOWFILE' | 'EVENT';
  flowFileUuid: string;
  millis: number;
  eventId: number;
  eventType: string;
  parentUuids: string[];
  childUuids: string[];
  componentName?: string;
  relationship?: string;
  filename?: string;
  /** Where to go on from, if there are more. */
  moreParents?: number;
  moreChildren?: number;
  moreEvents?: boolean;
}

export interface Graph {
  nodes: LineageNode[];
  links: { sourceId: string; flowFileUuid: string }[];
  errors: string[];
}

export const directions = { PARENTS: 'moreParents', CHILDREN: 'moreChildren' } as const;
export type Direction = keyof typeof directions;

export interface Expansion {
  uuid: string;
  direction: Direction;
  graph: Graph;
}

export interface Life {
  file: LineageNode;
  /** Each has its place among all the steps of the family. */
  steps: (LineageNode & { order: number })[];
}

export const card = { width: 288, head: 34, row: 28 };

const heightOf = ({ file, steps }: Life) =>
  card.head +
  8 +
  card.row * (steps.length + [file.moreParents, file.moreChildren, file.moreEvents].filter((m) => m != null).length);

export function familyOf(first: Graph, expansions: Expansion[]) {
  const files = new Map<string, LineageNode>();
  const events = new Map<string, LineageNode>();
  const links = new Map<string, { source: string; target: string }>();
  const link = (source = '', target: string) =>
    source !== target && files.has(source) && files.has(target) && links.set(source + target, { source, target });
  for (const { graph, uuid, direction } of [{ graph: first } as Partial<Expansion> & { graph: Graph }, ...expansions]) {
    for (const node of graph.nodes) {
      const known = files.get(node.flowFileUuid);
      if (node.type === 'EVENT') events.set(node.id, node);
      else if (!known) files.set(node.flowFileUuid, node);
      else if (direction && node.flowFileUuid === uuid)
        files.set(uuid, { ...known, [directions[direction]]: node[directions[direction]] });
    }
    const owners = new Map(graph.nodes.map((node) => [node.id, node.flowFileUuid]));
    for (const { sourceId, flowFileUuid } of graph.links) link(owners.get(sourceId), flowFileUuid);
  }
  const steps = [...events.values()]
    .sort((a, b) => a.millis - b.millis || a.eventId - b.eventId)
    .map((step, order) => ({ ...step, order }));
  // An expansion is one generation, but its events name relatives that may be shown already.
  for (const { flowFileUuid: uuid, parentUuids, childUuids } of steps) {
    for (const child of childUuids) link(uuid, child);
    for (const parent of parentUuids) {
      const file = files.get(uuid);
      // What was forked, cloned or replayed has no other parent.
      if (file && link(parent, uuid)) files.set(uuid, { ...file, moreParents: undefined });
    }
  }
  const stepsOf = Map.groupBy(steps, (step) => step.flowFileUuid);
  const lives = [...files.values()].map((file): Life => ({ file, steps: stepsOf.get(file.flowFileUuid) ?? [] }));
  return { steps, links: [...links.values()], places: place(lives, [...links.values()]) };
}

/** Puts each generation in a column. */
function place(lives: Life[], links: { source: string; target: string }[]) {
  const graph = new dagre.graphlib.Graph();
  graph.setGraph({ rankdir: 'LR', nodesep: 16, ranksep: 72, ranker: 'tight-tree' });
  const boxes = lives.map((life) => ({ life, x: 0, y: 0, width: card.width, height: heightOf(life) }));
  for (const box of boxes) graph.setNode(box.life.file.flowFileUuid, box);
  // dagre puts the last edge's FlowFile at the top.
  for (const { source, target } of links.toReversed()) graph.setEdge(source, target, {});
  dagre.layout(graph);
  return boxes.map(({ life, x, y, width, height }) => ({
    life,
    width,
    height,
    position: { x: x - width / 2, y: y - height / 2 },
  }));
}
