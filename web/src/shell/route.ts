import { create } from 'zustand';

/** Where the user is. It is kept in the address, so it can be shared and the Back button works. */
export interface Route {
  group: string;
  /** A page in place of the canvas. */
  view?: string;
  /** The item whose panel is open, and the tab there. */
  item?: string;
  tab?: string;
  /** A view keeps what else it needs here. */
  [more: string]: string | undefined;
}

const read = (): Route => ({ group: 'root', ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) });

export const useRoute = create<Route>(read);
addEventListener('popstate', () => useRoute.setState(read(), true));

let rootId = '';

/** Lets the root have one address, by whichever id it is reached. */
export function knowRoot(id: string) {
  rootId = id;
}

/** Goes to a place, which is in the current group unless it names another. */
export function go(to: Partial<Route>) {
  const from = useRoute.getState();
  const group = to.group === rootId ? 'root' : (to.group ?? from.group);
  const entries = Object.entries({ ...to, group }).filter((entry): entry is [string, string] => !!entry[1]);
  const samePage = group === from.group && to.view === from.view;
  history[samePage ? 'replaceState' : 'pushState'](null, '', `#${new URLSearchParams(entries).toString()}`);
  useRoute.setState(read(), true);
}
