/** Every change that the canvas makes to a flow, each with the way to take it back. */
import { api, ApiError } from '../api/client';
import { asItem, fetchItem, itemsOf, kinds, nameOf, pathOf, type Item, type Ref } from '../api/items';
import type { Components, Contents, Entity, Kind, Position, Revision } from '../api/types';
import { plural } from '../ui/format';
import { clashes, componentOf, fieldsOf, mask, pick, titleOf, type Fields } from './fields';
import { inTurn, record, type Reversal } from './history';

export const describe = (items: Item[]) => (items.length === 1 && items[0] ? nameOf(items[0]) : plural(items.length, 'item'));

/** Sends a request for an item as it is now, and again if it changed in that instant. */
export async function onLatest<T>(ref: Ref, send: (item: Item) => Promise<T>) {
  let item = await fetchItem(ref);
  for (let tries = 1; ; tries++) {
    try {
      return await send(item);
    } catch (error) {
      const sent = item.revision.version;
      item = await fetchItem(ref);
      if (item.revision.version === sent || tries === 5) throw error;
    }
  }
}

async function patch(ref: Ref, before: Fields, after: Fields) {
  const item = await onLatest(ref, async (latest) => {
    const clashing = clashes(fieldsOf(latest), before, after);
    if (clashing.length) throw new Error(`Someone else has changed ${clashing.map(titleOf).join(' and ')} meanwhile.`);
    const body = { id: ref.id, revision: latest.revision, component: componentOf(ref.kind, ref.id, after) };
    return asItem(ref.kind, await api.put<Entity>(pathOf(ref), body));
  });
  const stored = fieldsOf(item);
  // The server never shows a secret, so it cannot be put back.
  const known = Object.keys(after).filter((key) => !JSON.stringify([before[key], stored[key]]).includes(`"${mask}"`));
  const reverse: Reversal = async () => (await patch(item, pick(stored, known), pick(before, known))).reverse;
  return { item, reverse, reversible: known.length > 0 };
}

/** Changes fields that were `before` when the user saw them. A connection's id may change. */
export function change(ref: Ref, before: Fields, after: Fields) {
  return inTurn(async () => {
    const { item, reverse, reversible } = await patch(ref, before, after);
    if (reversible) record(`change ${nameOf(item)}`, reverse);
    return item;
  });
}

/** Has the server keep a copy of the items, and returns its id. */
export async function snip(groupId: string, refs: Ref[]) {
  const { processGroupFlow } = await api.get<{ processGroupFlow: { flow: Contents } }>(
    `/flow/process-groups/${groupId}?uiOnly=true`,
  );
  const drawn = new Map(itemsOf(processGroupFlow.flow).map((item) => [item.id, item]));
  const lists: Record<string, Record<string, Revision>> = {};
  for (const ref of refs) (lists[kinds[ref.kind].list] ??= {})[ref.id] = (drawn.get(ref.id) ?? (await fetchItem(ref))).revision;
  return (await api.post<{ snippet: { id: string } }>('/snippets', { snippet: { parentGroupId: groupId, ...lists } })).snippet.id;
}

/** The server keeps copies in memory, and only the latest. */
function copyGone(error: unknown): never {
  if (!(error instanceof ApiError && error.status === 404 && error.message.includes('snippet'))) throw error;
  throw new ApiError(404, 'Penstock no longer has its copy, which lasts until a restart or for 200 later copies.');
}

export function removal(groupId: string, refs: Ref[]): Reversal {
  return async () => {
    const id = await snip(groupId, refs);
    await api.delete(`/snippets/${id}`);
    return async () => {
      await api.post(`/penstock/snippets/${id}/restore`, {}).catch(copyGone);
      return removal(groupId, refs);
    };
  };
}

export function remove(groupId: string, items: Item[]) {
  return inTurn(async () => record(`delete ${describe(items)}`, await removal(groupId, items)()));
}

async function post<K extends Kind>(groupId: string, kind: K, component: object) {
  const body = { revision: { version: 0 }, component };
  return asItem(kind, await api.post<Entity<Components[K]>>(`/process-groups/${groupId}/${kinds[kind].path}`, body));
}

export function add(groupId: string, kind: Kind, component: object) {
  return inTurn(async () => {
    const item = await post(groupId, kind, component);
    record(`add ${nameOf(item)}`, removal(groupId, [item]));
    return item;
  });
}

export function paste(groupId: string, snippetId: string, at: Position) {
  return inTurn(async () => {
    const { flow } = await api
      .post<{ flow: Contents }>(`/process-groups/${groupId}/snippet-instance`, {
        snippetId,
        originX: at.x,
        originY: at.y,
      })
      .catch(copyGone);
    const items = itemsOf(flow);
    record(`paste ${describe(items)}`, removal(groupId, items));
    return items;
  });
}

type Moved = Record<string, Record<string, unknown> | undefined>;

function transfer(from: string, to: string, refs: Ref[]): Reversal {
  return async () => {
    const id = await snip(from, refs);
    const { snippet } = await api.put<{ snippet: Moved }>(`/snippets/${id}`, { snippet: { id, parentGroupId: to } });
    const present = [...new Set(refs.map((ref) => ref.kind))];
    return transfer(
      to,
      from,
      present.flatMap((kind) => Object.keys(snippet[kinds[kind].list] ?? {}).map((id) => ({ kind, id }))),
    );
  };
}

/** Two reversals as one, taken in this order. */
function both(first: Reversal, second: Reversal): Reversal {
  return async () => {
    const again = await first();
    return both(await second(), again);
  };
}

export function moveToGroup(from: string, to: string, items: Item[]) {
  return inTurn(async () => record(`move ${describe(items)}`, await transfer(from, to, items)()));
}

export function gather(groupId: string, items: Item[], name: string, position: Position) {
  return inTurn(async () => {
    const group = await post(groupId, 'group', { name, position });
    const dissolve = removal(groupId, [group]);
    try {
      record(`group ${describe(items)}`, both(await transfer(groupId, group.id, items)(), dissolve));
    } catch (error) {
      await dissolve();
      throw error;
    }
    return group;
  });
}

export type Positions = Record<string, Position>;

export const savePositions = (positions: Positions) => api.put('/penstock/positions', { positions });

function placing(positions: Positions, back: Positions): Reversal {
  return async () => {
    await savePositions(positions);
    return placing(back, positions);
  };
}

/** `pinned` are positions that were only worked out so far, and are saved with the move so that nothing else shifts. */
export function move(label: string, from: Positions, to: Positions, pinned: Positions) {
  return inTurn(async () => {
    await savePositions({ ...pinned, ...to });
    record(label, placing(from, to));
  });
}
