import { getViewportForBounds, type ReactFlowInstance } from '@xyflow/react';
import { bounds, boxOf, useBoard, type ItemEdge, type ItemNode } from './boardState';
import { around, centre, overlap, type Box, type Point } from './routing';

let flow: ReactFlowInstance<ItemNode, ItemEdge> | undefined;

export const minZoom = 0.01;
export const gridStep = 8;

export function attach(instance: typeof flow) {
  flow = instance;
}

const paneRect = () => document.querySelector('.board')?.getBoundingClientRect() ?? new DOMRect();

/** The view that shows these boxes. The library's own waits for a box to be rendered, which one out of sight never is. */
export function viewOf(nodes: ItemNode[]) {
  if (!nodes.length) return { x: 0, y: 0, zoom: 1 };
  const { width, height } = paneRect();
  return getViewportForBounds(bounds(nodes.map(boxOf)), width, height, minZoom, 1, { x: '7%', top: '32px', bottom: '116px' });
}

export const fit = () => flow?.setViewport(viewOf(useBoard.getState().nodes), { duration: 200 });
export const zoom = (direction: 'zoomIn' | 'zoomOut') => flow?.[direction]({ duration: 120 });
export const toFlow = (screen: Point) => flow?.screenToFlowPosition(screen, { snapToGrid: false }) ?? screen;

function visible(): Box {
  const pane = paneRect();
  const [from, to] = [toFlow({ x: pane.left, y: pane.top }), toFlow({ x: pane.right, y: pane.bottom })];
  return { ...from, width: to.x - from.x, height: to.y - from.y };
}

/** Brings a box or a connection's label into view at a legible size, and moves as little as that takes. */
export function reveal(id: string) {
  const { nodes, edges } = useBoard.getState();
  const node = nodes.find((n) => n.id === id);
  const label = edges.find((e) => e.id === id)?.data?.drawing?.label;
  const box = node ? boxOf(node) : label && around(label, 200, 60);
  if (!box || !flow) return;
  const { x, y, zoom } = flow.getViewport();
  const view = visible();
  if (zoom < 0.5 || !overlap(view, box))
    return void flow.setCenter(centre(box).x, centre(box).y, { zoom: Math.max(zoom, 0.9), duration: 200 });
  const shift = (start: number, length: number, from: number, room: number) =>
    Math.max(0, from + 24 - start) + Math.min(0, from + room - 24 - start - length);
  const [dx, dy] = [shift(box.x, box.width, view.x, view.width), shift(box.y, box.height, view.y, view.height)];
  if (dx || dy) void flow.setViewport({ x: x + dx * zoom, y: y + dy * zoom, zoom }, { duration: 200 });
}

export const snap = (p: Point): Point => ({ x: Math.round(p.x / gridStep) * gridStep, y: Math.round(p.y / gridStep) * gridStep });

/** A free place for something new: below what is selected, or else near the top of the view. */
export function freePlace(size: { width: number; height: number }): Point {
  const { nodes } = useBoard.getState();
  const chosen = nodes.findLast((node) => node.selected);
  const view = visible();
  const above = chosen && boxOf(chosen);
  const spot = above
    ? { x: centre(above).x - size.width / 2, y: above.y + above.height + 84 }
    : { x: view.x + Math.min(view.width / 2, 280) - size.width / 2, y: view.y + 64 };
  const taken = () =>
    nodes.some((node) => overlap(boxOf(node), around(centre({ ...size, ...spot }), size.width + 48, size.height + 48)));
  while (taken()) spot.x += 64;
  return snap(spot);
}
