import { Footprints, List, ScrollText, Trash2, TriangleAlert } from 'lucide-react';
import { nameOf, type Item } from '../api/items';
import { useLive } from '../api/live';
import type { Kind } from '../api/types';
import type { Target } from '../canvas/commands';
import type { Plugins } from '../plugins';
import { go } from '../shell/route';
import { Audit } from './Audit';
import { ChartsTab } from './Charts';
import { Lineage } from './Lineage';
import { ParkedPage, ParkedTab } from './Parked';
import { Provenance } from './Provenance';
import { QueueTab } from './Queue';
import { drop, emptyGroup } from './queueActions';
import { StateTab } from './State';

const is =
  (...kinds: Kind[]) =>
  (item?: Item) =>
    !!item && kinds.includes(item.kind);

const statusOf = (t: Target) => useLive.getState().status[t.one?.id ?? t.groupId];

const showOnly =
  (view: string) =>
  ({ one }: Target) =>
    go({ view, component: one?.id, componentName: one && nameOf(one) });

export const inspecting: Partial<Plugins> = {
  tabs: [
    { name: 'Queue', right: 'view', when: is('connection'), first: true, Content: QueueTab },
    { name: 'Parked', right: 'view', when: is('processor'), Content: ParkedTab },
    { name: 'State', right: 'view', when: is('processor'), Content: StateTab },
    { name: 'Charts', right: 'view', when: is('processor', 'connection', 'group'), Content: ChartsTab },
  ],
  views: [
    { name: 'Provenance', icon: Footprints, right: 'view', Content: Provenance },
    { name: 'Audit', icon: ScrollText, right: 'view', Content: Audit },
    { name: 'Lineage', right: 'view', Content: Lineage },
    { name: 'Parked', right: 'view', Content: ParkedPage },
  ],
  commands: [
    {
      label: 'List queue',
      icon: List,
      right: 'view',
      when: (t) => is('connection')(t.one),
      run: (t) => go({ item: t.one?.id, tab: 'Queue' }),
    },
    {
      label: 'Empty queue…',
      icon: Trash2,
      right: 'operate',
      when: (t) => is('connection')(t.one) && !!statusOf(t)?.flowFilesQueued,
      run: (t) => t.one && drop(t.one.id),
    },
    {
      label: 'Empty all queues…',
      icon: Trash2,
      right: 'operate',
      when: (t) => (!t.items.length || is('group')(t.one)) && !!statusOf(t)?.flowFilesQueued,
      run: (t) => emptyGroup(t.one?.id ?? t.groupId),
    },
    {
      label: 'Parked FlowFiles',
      icon: TriangleAlert,
      right: 'view',
      when: (t) => t.items.length < 2 && !!statusOf(t)?.flowFilesParked,
      run: (t) => go(is('processor')(t.one) ? { item: t.one?.id, tab: 'Parked' } : { view: 'Parked' }),
    },
    {
      label: 'Provenance',
      icon: Footprints,
      keys: 'P',
      right: 'view',
      when: (t) => is('processor')(t.one),
      run: showOnly('Provenance'),
    },
    { label: 'Audit trail', icon: ScrollText, right: 'view', when: (t) => !!t.one, run: showOnly('Audit') },
  ],
};
