/** What is drawn for the open group: its boxes and connections, where they are, and which are selected. */
import { Position as Side, type Edge, type EdgeChangeset, type Node, type NodeChangeset } from '@xyflow/react';
import { create } from 'zustand';
import { itemsOf, kinds, nameOf, type Item } from '../api/items';
import type { End, GroupFlow, Kind } from '../api/types';
import type { Positions } from '../edit/edits';
import { layOut } from './layout';
import { route, type Box, type Drawing, type Link } from './routing';

export type ItemNode<K extends Kind = Kind> = Node<{ item: Item<K> }>;
export type ItemEdge = Edge<{ item: Item<'connection'>; link: Link; drawing?: Drawing }>;

interface Board {
  groupId: string;
  parentId?: string;
  nodes: ItemNode[];
  edges: ItemEdge[];
}

export const useBoard = create<Board>(() => ({ groupId: '', nodes: [], edges: [] }));

/** Positions that the server does not have yet, by id. */
const unsaved = new Map<string, Positions[string]>();

export function sizeOf(kind: Kind) {
  if (kind === 'funnel') return { width: 48, height: 48 };
  if (kind === 'input' || kind === 'output') return { width: 176, height: 44 };
  return kind === 'label' ? { width: 256, height: 96 } : { width: 256, height: 84 };
}

function sizeOfItem(item: Item) {
  const usual = sizeOf(item.kind);
  return item.kind === 'label'
    ? { width: item.component.width || usual.width, height: item.component.height || usual.height }
    : usual;
}

export const boxOf = (node: ItemNode): Box => ({ ...node.position, width: node.width ?? 0, height: node.height ?? 0 });

export function bounds(boxes: Box[]): Box {
  const [x, y] = [Math.min(...boxes.map((b) => b.x)), Math.min(...boxes.map((b) => b.y))];
  return {
    x,
    y,
    width: Math.max(...boxes.map((b) => b.x + b.width)) - x,
    height: Math.max(...boxes.map((b) => b.y + b.height)) - y,
  };
}

export function captionOf({ component: c }: Item<'connection'>) {
  if (c.name) return c.name;
  const inGroup = (end: End) => end.groupId !== c.parentGroupId;
  const from = inGroup(c.source)
    ? `from ${c.source.name}`
    : c.source.type === 'PROCESSOR'
      ? (c.selectedRelationships ?? []).join(', ')
      : '';
  return inGroup(c.destination) ? `${from} → ${c.destination.name}`.trim() : from;
}

function edgeOf(item: Item<'connection'>, groupId: string, old?: ItemEdge): ItemEdge {
  if (old?.data?.item.component === item.component) return old;
  const drawnAs = (end: End) => (end.groupId === groupId ? end.id : end.groupId);
  const [from, to] = [drawnAs(item.component.source), drawnAs(item.component.destination)];
  const link = { id: item.id, from, to, labelWidth: Math.min(220, Math.max(124, captionOf(item).length * 6.6 + 24)) };
  return {
    id: item.id,
    source: from,
    target: to,
    type: 'queue',
    selected: old?.selected,
    ariaLabel: `Connection ${nameOf(item)}`,
    data: { item, link },
  };
}

function nodeOf(item: Item, position: Positions[string], old?: ItemNode): ItemNode {
  const unchanged = old?.data.item.component === item.component && old.position.x === position.x && old.position.y === position.y;
  if (old && (unchanged || old.dragging || old.resizing)) return old;
  const size = sizeOfItem(item);
  return {
    id: item.id,
    type:
      item.kind === 'processor' || item.kind === 'label' || item.kind === 'funnel'
        ? item.kind
        : item.kind === 'group'
          ? 'subflow'
          : 'port',
    position,
    // With these given, nothing has to be rendered and measured before the first picture.
    ...size,
    measured: size,
    handles: [{ type: 'source', position: Side.Bottom, x: size.width / 2, y: size.height }],
    zIndex: item.kind === 'label' ? -1 : 0,
    selected: old?.selected,
    ariaLabel: `${kinds[item.kind].noun} ${nameOf(item)}`,
    data: { item },
  };
}

const linksOf = (edges: ItemEdge[]) => edges.flatMap((edge) => edge.data?.link ?? []);

function routed(nodes: ItemNode[], edges: ItemEdge[]) {
  const solid = nodes.filter((node) => node.type !== 'label');
  const drawings = route(new Map(solid.map((node) => [node.id, boxOf(node)])), linksOf(edges));
  return edges.map((edge) => {
    const drawing = drawings.get(edge.id);
    const kept = !edge.data || JSON.stringify(edge.data.drawing) === JSON.stringify(drawing);
    return kept ? edge : { ...edge, data: edge.data && { ...edge.data, drawing } };
  });
}

/** Finds places for what has none in the flow, beside what has. Places found before are kept. */
function placesFor(items: Item[], edges: ItemEdge[], old: Map<string, ItemNode>): Positions {
  const loose = items.filter((item) => !item.component.position);
  if (loose.every((item) => old.has(item.id))) return {};
  const fixed = items.flatMap((item) => (item.component.position ? { ...item.component.position, ...sizeOfItem(item) } : []));
  const taken = bounds(fixed);
  const origin = fixed.length ? { x: taken.x + taken.width + 96, y: taken.y } : undefined;
  return layOut(new Map(loose.map((item) => [item.id, sizeOfItem(item)])), linksOf(edges), origin);
}

export function show(group: GroupFlow) {
  const board = useBoard.getState();
  const oldNodes = new Map(board.nodes.map((node) => [node.id, node]));
  const oldEdges = new Map(board.edges.map((edge) => [edge.id, edge]));
  const items = itemsOf(group.flow);
  const edges = items.flatMap((item) => (item.kind === 'connection' ? edgeOf(item, group.id, oldEdges.get(item.id)) : []));
  const boxes = items.filter((item) => item.kind !== 'connection');
  const found = placesFor(boxes, edges, oldNodes);
  const nodes = boxes.map((item) => {
    const old = oldNodes.get(item.id);
    return nodeOf(
      item,
      unsaved.get(item.id) ?? item.component.position ?? found[item.id] ?? old?.position ?? { x: 0, y: 0 },
      old,
    );
  });
  useBoard.setState({ groupId: group.id, parentId: group.parentGroupId, nodes, edges: routed(nodes, edges) });
}

export function changeNodes(changes: NodeChangeset<ItemNode>) {
  const moved = changes.getByType('position').length > 0;
  useBoard.setState((board) => {
    const nodes = changes.applyTo(board.nodes);
    return { nodes, edges: moved ? routed(nodes, board.edges) : board.edges };
  });
}

export function changeEdges(changes: EdgeChangeset<ItemEdge>) {
  useBoard.setState((board) => ({ edges: changes.applyTo(board.edges) }));
}

/** Keeps boxes at positions, whatever the server says, until the returned function is called. */
export function hold(positions: Positions) {
  const held = Object.entries(positions);
  for (const [id, position] of held) unsaved.set(id, position);
  return () => held.forEach(([id, position]) => unsaved.get(id) === position && unsaved.delete(id));
}

export const positionsOf = (nodes: ItemNode[]): Positions => Object.fromEntries(nodes.map((node) => [node.id, node.position]));

/** The places that were found for what has none in the flow. */
export const loosePositions = () => positionsOf(useBoard.getState().nodes.filter((node) => !node.data.item.component.position));

export function tidyPositions() {
  const { nodes, edges } = useBoard.getState();
  const labelsLast = nodes.toSorted((a, b) => Number(a.type === 'label') - Number(b.type === 'label'));
  return layOut(new Map(labelsLast.map((node) => [node.id, boxOf(node)])), linksOf(edges), bounds(nodes.map(boxOf)));
}

export const itemsOn = (board: Board): Item[] => [...board.nodes, ...board.edges].flatMap((part) => part.data?.item ?? []);
export const selectionOf = (board: Board): Item[] =>
  [...board.nodes, ...board.edges].flatMap((part) => (part.selected && part.data?.item) || []);

export function select(ids: string[]) {
  const chosen = new Set(ids);
  const mark = <T extends ItemNode | ItemEdge>(part: T) =>
    !!part.selected === chosen.has(part.id) ? part : { ...part, selected: !part.selected };
  useBoard.setState((board) => ({ nodes: board.nodes.map(mark), edges: board.edges.map(mark) }));
}
