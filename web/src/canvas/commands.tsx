import {
  Ban,
  Boxes,
  CircleCheck,
  ClipboardPaste,
  Copy,
  CopyPlus,
  CornerLeftUp,
  FolderInput,
  FolderOpen,
  Maximize,
  MoveRight,
  Network,
  OctagonX,
  Play,
  Plug,
  Redo2,
  Scissors,
  Settings2,
  Square,
  SquareDashed,
  StepForward,
  Trash2,
  Undo2,
  Variable,
  type LucideIcon,
} from 'lucide-react';
import { problemsOf, type Item } from '../api/items';
import { useLive } from '../api/live';
import type { Kind, State } from '../api/types';
import { travel, useHistory } from '../edit/history';
import { setState, terminate } from '../edit/running';
import { plugins } from '../plugins';
import { go } from '../shell/route';
import { may, type Right } from '../shell/session';
import { confirm, openDialog } from '../ui/Dialog';
import { plural } from '../ui/format';
import { spell } from '../ui/keys';
import { openMenu } from '../ui/Menu';
import { toast } from '../ui/toast';
import * as actions from './actions';
import { itemsOn, select, selectionOf, useBoard } from './boardState';
import { ConnectDialog, emits, RedirectDialog } from './ConnectDialog';
import { GatherDialog, MoveDialog } from './GroupDialogs';
import type { Point } from './routing';
import { fit, toFlow } from './viewport';

/** What a command acts on. With nothing selected that is the open group. */
export interface Target {
  groupId: string;
  items: Item[];
  /** The selected item, if there is exactly one. */
  one?: Item;
  /** Where on the canvas the menu was opened. */
  at?: Point;
}

/** One declaration gives the menu entry, the toolbar button, the shortcut and the line in the list of shortcuts. */
export interface Command {
  label: string;
  icon: LucideIcon;
  keys?: string;
  right: Right;
  when: (target: Target) => boolean;
  run: (target: Target) => unknown;
  /** Keeps it out of the menu. */
  unlisted?: boolean;
}

export function open(item: Item) {
  go(item.kind === 'group' ? { group: item.id } : { item: item.id });
}

const none = (t: Target) => t.items.length === 0;
const hasBoxes = (t: Target) => t.items.some((item) => item.kind !== 'connection');
const oneOf =
  (...wanted: Kind[]) =>
  (t: Target) =>
    !!t.one && wanted.includes(t.one.kind);
const inState = (t: Target, state: State) => t.items.filter((item) => item.kind !== 'funnel' && item.component.state === state);

function switching(from: State, to: State) {
  const subjects = (t: Target) =>
    none(t)
      ? [{ kind: 'group' as const, id: t.groupId }]
      : [...inState(t, from), ...t.items.filter((item) => item.kind === 'group')];
  return {
    right: 'operate' as const,
    when: (t: Target) => subjects(t).length > 0,
    run: (t: Target) => setState(subjects(t), to),
  };
}

const starting = switching('STOPPED', 'RUNNING');

async function start(t: Target) {
  await starting.run(t);
  const invalid = none(t)
    ? itemsOn(useBoard.getState()).filter((item) => item.component.state === 'STOPPED' && problemsOf(item).length)
    : [];
  if (invalid.length) toast(`${plural(invalid.length, 'invalid component')} did not start.`);
}

// No letter alone changes the flow, as it may have been meant for a field.
export const commands = {
  enter: {
    label: 'Open group',
    icon: FolderOpen,
    keys: 'O',
    right: 'view',
    when: oneOf('group'),
    run: (t) => t.one && open(t.one),
  },
  configure: {
    label: 'Configure',
    icon: Settings2,
    keys: 'E',
    right: 'view',
    when: (t) => t.items.length < 2,
    run: (t) => go({ item: t.one?.id ?? t.groupId }),
  },
  services: {
    label: 'Services',
    icon: Plug,
    right: 'view',
    when: () => true,
    unlisted: true,
    run: (t) => go({ item: t.groupId, tab: 'Services' }),
  },
  parameters: {
    label: 'Parameters',
    icon: Variable,
    right: 'view',
    when: () => true,
    unlisted: true,
    run: (t) => go({ item: t.groupId, tab: 'Parameters' }),
  },
  start: { label: 'Start', icon: Play, keys: 'Mod+Enter', ...starting, run: start },
  stop: { label: 'Stop', icon: Square, keys: 'Mod+.', ...switching('RUNNING', 'STOPPED') },
  once: {
    label: 'Run once',
    icon: StepForward,
    keys: 'Mod+Shift+Enter',
    right: 'operate',
    when: (t) => oneOf('processor')(t) && inState(t, 'STOPPED').length > 0,
    run: (t) => setState(t.items, 'RUN_ONCE'),
  },
  terminate: {
    label: 'Terminate',
    icon: OctagonX,
    right: 'operate',
    when: (t) =>
      oneOf('processor')(t) && inState(t, 'STOPPED').some((item) => useLive.getState().status[item.id]?.activeThreadCount),
    run: ({ one }) =>
      one &&
      confirm('Terminate?', 'The step in progress is abandoned, and its FlowFiles go back to their queues.', 'Terminate', () =>
        terminate(one),
      ),
  },
  disable: {
    label: 'Disable',
    icon: Ban,
    right: 'operate',
    when: (t) => inState(t, 'STOPPED').length > 0,
    run: (t) => setState(inState(t, 'STOPPED'), 'DISABLED'),
  },
  enable: {
    label: 'Enable',
    icon: CircleCheck,
    right: 'operate',
    when: (t) => inState(t, 'DISABLED').length > 0,
    run: (t) => setState(inState(t, 'DISABLED'), 'STOPPED'),
  },
  connect: {
    label: 'Connect to…',
    icon: MoveRight,
    keys: 'C',
    right: 'edit',
    when: (t) => !!t.one && emits(t.one),
    run: ({ one }) => one && openDialog(<ConnectDialog from={one} />),
  },
  redirect: {
    label: 'Redirect to…',
    icon: MoveRight,
    right: 'edit',
    when: oneOf('connection'),
    run: ({ one }) => one?.kind === 'connection' && openDialog(<RedirectDialog item={one} />),
  },
  copy: { label: 'Copy', icon: Copy, keys: 'Mod+C', right: 'edit', when: hasBoxes, run: actions.copy },
  cut: {
    label: 'Cut',
    icon: Scissors,
    keys: 'Mod+X',
    right: 'edit',
    when: hasBoxes,
    run: actions.cut,
  },
  paste: {
    label: 'Paste',
    icon: ClipboardPaste,
    keys: 'Mod+V',
    right: 'edit',
    when: actions.canPaste,
    run: (t) => actions.paste(t.at),
  },
  duplicate: {
    label: 'Duplicate',
    icon: CopyPlus,
    keys: 'Mod+D',
    right: 'edit',
    when: hasBoxes,
    run: actions.duplicate,
  },
  gather: {
    label: 'Make a group…',
    icon: Boxes,
    keys: 'Mod+G',
    right: 'edit',
    when: hasBoxes,
    run: () => openDialog(<GatherDialog />),
  },
  transfer: {
    label: 'Move to group…',
    icon: FolderInput,
    right: 'edit',
    when: hasBoxes,
    run: (t) => openDialog(<MoveDialog groupId={t.groupId} />),
  },
  tidy: {
    label: 'Tidy the layout',
    icon: Network,
    right: 'edit',
    when: () => useBoard.getState().nodes.length > 1,
    unlisted: true,
    run: actions.tidy,
  },
  all: {
    label: 'Select all',
    icon: SquareDashed,
    keys: 'Mod+A',
    right: 'view',
    when: () => true,
    unlisted: true,
    run: () => select(itemsOn(useBoard.getState()).map((item) => item.id)),
  },
  fit: { label: 'Fit to view', icon: Maximize, keys: 'F', right: 'view', when: () => true, unlisted: true, run: fit },
  leave: {
    label: 'Leave group',
    icon: CornerLeftUp,
    keys: 'U',
    right: 'view',
    when: () => !!useBoard.getState().parentId,
    unlisted: true,
    run: () => go({ group: useBoard.getState().parentId }),
  },
  undo: {
    label: 'Undo',
    icon: Undo2,
    keys: 'Mod+Z',
    right: 'edit',
    when: () => useHistory.getState().undo.length > 0,
    unlisted: true,
    run: () => {
      actions.settleMove();
      return travel('undo');
    },
  },
  redo: {
    label: 'Redo',
    icon: Redo2,
    keys: 'Mod+Shift+Z',
    right: 'edit',
    when: () => useHistory.getState().redo.length > 0,
    unlisted: true,
    run: () => travel('redo'),
  },
  remove: {
    label: 'Delete',
    icon: Trash2,
    keys: 'Delete',
    right: 'edit',
    when: (t) => !none(t),
    run: (t) => actions.remove(t.items),
  },
} satisfies Record<string, Command>;

export function allCommands(): Command[] {
  const { remove, ...rest } = commands;
  return [...Object.values(rest), ...plugins.commands, remove].filter((command) => may(command.right));
}

export function currentTarget(): Target {
  const board = useBoard.getState();
  const items = selectionOf(board);
  return { groupId: board.groupId, items, one: items.length === 1 ? items[0] : undefined };
}

/** Opens the menu of what can be done with the selection, at a point of the window or below a button. */
export function showCommands(at: Point | Element) {
  const target = { ...currentTarget(), at: at instanceof Element ? undefined : toFlow(at) };
  const usable = allCommands().filter((command) => !command.unlisted && command.when(target));
  openMenu(
    at,
    usable.map((command) => ({ ...command, keys: command.keys && spell(command.keys), run: () => command.run(target) })),
  );
}
