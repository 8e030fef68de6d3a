/** Edits as the board needs them: with places, selection and what the user is told. */
import { queries } from '../api/client';
import { groupPath, nameOf, type Item } from '../api/items';
import type { GroupFlow, Kind } from '../api/types';
import * as edits from '../edit/edits';
import { same } from '../edit/fields';
import { inTurn, travel } from '../edit/history';
import { useDrafts } from '../forms/draft';
import { go, useRoute } from '../shell/route';
import { attempt, toast } from '../ui/toast';
import {
  bounds,
  boxOf,
  hold,
  loosePositions,
  positionsOf,
  select,
  selectionOf,
  show,
  sizeOf,
  tidyPositions,
  useBoard,
} from './boardState';
import { around, type Point } from './routing';
import { fit, freePlace, snap } from './viewport';

const here = () => useBoard.getState().groupId;

/** Draws the newest reply now, which React would do a moment later. */
function redraw() {
  const reply = queries.getQueryData<{ processGroupFlow: GroupFlow }>(['flow', groupPath(useRoute.getState().group)]);
  if (reply) show(reply.processGroupFlow);
}

/** Saves an automatic layout before something is placed relative to it. */
export async function pin() {
  const loose = loosePositions();
  if (Object.keys(loose).length) await inTurn(() => edits.savePositions(loose));
}

export function choose(items: Item[]) {
  redraw();
  select(items.map((item) => item.id));
}

export interface Addition {
  kind: Kind;
  type?: string;
  name?: string;
}

/** Adds a box with its centre at a point, or wherever there is room. */
export async function addBox({ kind, ...component }: Addition, at?: Point) {
  const size = sizeOf(kind);
  const position = at ? snap(around(at, size.width, size.height)) : freePlace(size);
  const groupId = here();
  await pin();
  const item = await edits.add(groupId, kind, { ...component, position, ...(kind === 'label' && size) });
  if (here() !== groupId) return;
  choose([item]);
  if (kind !== 'funnel') go({ item: item.id });
}

let moving: { groupId: string; from: edits.Positions; to: edits.Positions; release: (() => void)[]; timer?: number } | undefined;

/** Notes where boxes were, before a drag or an arrow key moves them. */
export function beginMove(ids: string[]) {
  moving ??= { groupId: here(), from: {}, to: {}, release: [] };
  clearTimeout(moving.timer);
  const moved = new Set(ids);
  moving.from = { ...positionsOf(useBoard.getState().nodes.filter((node) => moved.has(node.id))), ...moving.from };
}

/** Saves the move. A delay makes a run of key presses one edit. */
export function endMove(delay: number) {
  const move = moving;
  if (!move) return;
  const nodes = useBoard.getState().nodes.filter((node) => node.id in move.from);
  const [label, pinned] = [`move ${edits.describe(nodes.map((node) => node.data.item))}`, loosePositions()];
  move.to = positionsOf(nodes);
  move.release.push(hold(move.to));
  const save = () => {
    moving = undefined;
    const nowhere = nodes.every((node) => same(move.from[node.id], node.position));
    attempt(() =>
      (nowhere ? Promise.resolve() : edits.move(label, move.from, move.to, pinned)).finally(() => {
        move.release.forEach((release) => release());
        redraw();
      }),
    );
  };
  if (delay) move.timer = window.setTimeout(save, delay);
  else save();
}

/** Saves a move that still waits for more key presses, so that it is what an undo takes back. */
export function settleMove() {
  if (!moving?.timer) return;
  clearTimeout(moving.timer);
  endMove(0);
}

export async function tidy() {
  await edits.move('tidy the layout', positionsOf(useBoard.getState().nodes), tidyPositions(), {});
  redraw();
  void fit();
}

export async function remove(items: Item[]) {
  await edits.remove(here(), items);
  // The next component to be added may get the same id.
  for (const { id } of items) useDrafts.setState({ [id]: undefined });
  toast(`Deleted ${edits.describe(items)}`, { action: { label: 'Undo', run: () => void travel('undo') } });
}

/** The selected boxes, with the connections among them. */
function selectedPart() {
  const board = useBoard.getState();
  const boxes = selectionOf(board).filter((item) => item.kind !== 'connection');
  const ids = new Set(boxes.map((item) => item.id));
  return [...boxes, ...board.edges.flatMap((edge) => (ids.has(edge.source) && ids.has(edge.target) && edge.data?.item) || [])];
}

export const selectedBounds = () =>
  bounds(
    useBoard
      .getState()
      .nodes.filter((node) => node.selected)
      .map(boxOf),
  );

let clipboard: { snippet: Promise<string>; width: number; height: number } | undefined;

export const canPaste = () => !!clipboard;

function clip() {
  const [groupId, items] = [here(), selectedPart()];
  return { ...selectedBounds(), snippet: pin().then(() => inTurn(() => edits.snip(groupId, items))) };
}

export const copy = () => (clipboard = clip()).snippet;

export async function paste(at?: Point, from = clipboard) {
  if (!from) return;
  const [groupId, place] = [here(), at ? snap(at) : freePlace(from)];
  await pin();
  choose(await edits.paste(groupId, await from.snippet, place));
}

export const duplicate = () => paste(undefined, clip());

/** The selection, to be taken elsewhere. It gets other ids there, so what is only typed would stay behind. */
export function movablePart() {
  const items = selectedPart();
  const typed = items.find((item) => useDrafts.getState()[item.id]);
  if (typed) throw new Error(`${nameOf(typed)} has changes that are not applied. Apply or discard them first.`);
  return items;
}

export async function cut() {
  const items = movablePart();
  await copy();
  await remove(items);
}

export async function gather(name: string) {
  const [items, place] = [movablePart(), snap(selectedBounds())];
  await pin();
  choose([await edits.gather(here(), items, name, place)]);
}
