import { replaceEqualDeep } from '@tanstack/react-query';
import { create } from 'zustand';
import { apiUrl, refresh } from './client';
import type { Bulletin, ControllerStatus, Status } from './types';

interface Live {
  offline: boolean;
  /** Of the open group and its children, by id. */
  status: Record<string, Status>;
  controller: ControllerStatus;
  /** Those of the last five minutes, oldest first, and the latest of each component. */
  bulletins: (Bulletin & { seen: number })[];
  latest: Record<string, Bulletin>;
}

export const useLive = create<Live>(() => ({ offline: false, status: {}, controller: {}, bulletins: [], latest: {} }));
export const useStatus = (id: string) => useLive((live) => live.status[id]);

type Lists = Partial<Record<`${string}Snapshots`, Record<`${string}Snapshot`, Status>[]>>;
const lists = [
  ['processorStatusSnapshots', 'processorStatusSnapshot'],
  ['connectionStatusSnapshots', 'connectionStatusSnapshot'],
  ['processGroupStatusSnapshots', 'processGroupStatusSnapshot'],
  ['inputPortStatusSnapshots', 'portStatusSnapshot'],
  ['outputPortStatusSnapshots', 'portStatusSnapshot'],
] as const;

function takeStatus({ group, controller }: { group: Status & Lists; controller: ControllerStatus }) {
  const children = lists.flatMap(([list, field]) => (group[list] ?? []).flatMap((entity) => entity[field] ?? []));
  const status = Object.fromEntries([group, ...children].map((s) => [s.id, s]));
  // What is unchanged keeps its identity, and so is not drawn again.
  useLive.setState((live) => ({
    status: replaceEqualDeep(live.status, status),
    controller: replaceEqualDeep(live.controller, controller),
  }));
}

const bulletinLife = 5 * 60_000;

function takeBulletins(fresh: Bulletin[]) {
  // They age by this machine's clock, which may differ from the server's.
  const known = [...fresh.map((b) => ({ ...b, seen: Date.now() })), ...useLive.getState().bulletins];
  const all = new Map(known.map((b) => [`${b.id} ${b.timestampIso}`, b]));
  const bulletins = [...all.values()]
    .filter((b) => Date.now() - b.seen < bulletinLife)
    .sort((a, b) => a.seen - b.seen || a.id - b.id)
    .slice(-500);
  const latest: Live['latest'] = {};
  for (const b of bulletins) for (const id of [b.sourceId, b.groupId]) if (id) latest[id] = b;
  useLive.setState({ bulletins, latest });
}

/** Follows a group's events, across lost connections, until the returned function is called. */
export function follow(groupId: string) {
  let source: EventSource;
  let retry: number | undefined;
  const ageing = setInterval(() => takeBulletins([]), 15_000);

  function connect() {
    source = new EventSource(apiUrl(`/penstock/events?group=${encodeURIComponent(groupId)}`));
    const on = <T>(name: string, take: (data: T) => unknown) =>
      source.addEventListener(name, (e) => take(JSON.parse(e.data as string) as T));
    on('flow', refresh);
    on('status', takeStatus);
    on<{ bulletins: { bulletin: Bulletin }[] }>('bulletins', (data) =>
      takeBulletins(data.bulletins.map((entity) => entity.bulletin)),
    );
    source.onopen = () => useLive.setState({ offline: false });
    source.onerror = () => {
      source.close();
      useLive.setState({ offline: true });
      // This finds out whether the login has expired or the group is gone.
      void refresh();
      retry = window.setTimeout(connect, 2000);
    };
  }

  connect();
  return () => {
    source.close();
    clearTimeout(retry);
    clearInterval(ageing);
  };
}
