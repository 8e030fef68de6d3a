import { useEffect, useLayoutEffect } from 'react';
import { itemsOf, nameOf, trail } from '../api/items';
import type { GroupFlow } from '../api/types';
import { ItemPanel } from '../forms/ItemPanel';
import { go, useRoute } from '../shell/route';
import { may } from '../shell/session';
import { pressed } from '../ui/keys';
import { attempt } from '../ui/toast';
import { Board } from './Board';
import { select, selectionOf, show, useBoard } from './boardState';
import { allCommands, currentTarget, open, showCommands } from './commands';
import { Examples } from './Examples';
import { Palette } from './Palette';
import { Toolbar } from './Toolbar';
import { reveal } from './viewport';

/** Shortcuts work wherever the keys have no other use. */
function onKey(e: KeyboardEvent) {
  const focused = e.target as HTMLElement;
  if (focused.closest('input, textarea, select, [contenteditable], dialog, aside, [role=menu]')) return;
  // A dialog loses the focus when its button is disabled, and the keys are still not meant for what is behind it.
  if (document.querySelector('dialog[open]')) return;
  const keys = pressed(e).replace(/^Mod\+Y$/, 'Mod+Shift+Z');
  const target = currentTarget();
  const command = allCommands().find((c) => c.keys === keys && c.when(target));
  if (keys === 'Escape') {
    select([]);
    go({});
  } else if (keys === 'A') document.getElementById('palette-search')?.focus();
  else if (keys === 'M') showCommands(focused.closest('.react-flow__node') ?? document.querySelector('.toolbar') ?? focused);
  // The first Enter on a box selects it.
  else if (keys === 'Enter' && target.one && focused.dataset.id === target.one.id) open(target.one);
  else if (command) attempt(() => command.run(target));
  else return;
  e.preventDefault();
  e.stopPropagation();
}

export function Canvas({ group }: { group: GroupFlow }) {
  const openId = useRoute((route) => route.item);
  const drawn = useBoard((board) => board.groupId === group.id);
  useLayoutEffect(() => show(group), [group]);

  useEffect(() => {
    addEventListener('keydown', onKey, true);
    return () => removeEventListener('keydown', onKey, true);
  }, []);

  useEffect(() => {
    if (!openId || !drawn) return;
    if (openId !== group.id && !selectionOf(useBoard.getState()).some((item) => item.id === openId)) select([openId]);
    // By then the panel has taken its room.
    const timer = setTimeout(() => reveal(openId), 60);
    return () => clearTimeout(timer);
  }, [openId, drawn, group.id]);

  const items = itemsOf(group.flow);
  const opened = items.find((item) => item.id === openId);
  const inRoot = !group.parentGroupId;
  return (
    <>
      {may('edit') && <Palette inRoot={inRoot} />}
      <main className="workspace">
        <Toolbar />
        {drawn && <Board key={group.id}>{!items.length && <Examples groupId={group.id} inRoot={inRoot} />}</Board>}
      </main>
      {opened && <ItemPanel key={opened.id} kind={opened.kind} id={opened.id} title={nameOf(opened)} />}
      {openId === group.id && (
        <ItemPanel key={group.id} kind="group" id={group.id} title={trail(group.breadcrumb).at(-1)?.name ?? ''} />
      )}
    </>
  );
}
