import { create } from 'zustand';
import { ApiError, refresh } from '../api/client';
import { messageOf, toast } from '../ui/toast';

/** Takes back an edit. What it returns takes that back in turn. */
export type Reversal = () => Promise<Reversal>;

interface Step {
  label: string;
  reverse: Reversal;
}

/** This tab's own edits. Those of other people are not undone. */
export const useHistory = create<{ undo: Step[]; redo: Step[] }>(() => ({ undo: [], redo: [] }));

const depth = 100;
let last: Promise<unknown> = Promise.resolve();

/** Runs requests that change the flow one after another, each on what the one before it left. */
export function inTurn<T>(work: () => Promise<T>) {
  const result = last.then(work).finally(refresh);
  last = result.catch(() => {});
  return result;
}

export function record(label: string, reverse: Reversal) {
  useHistory.setState(({ undo }) => ({ undo: [...undo.slice(1 - depth), { label, reverse }], redo: [] }));
}

export function travel(from: 'undo' | 'redo') {
  const to = from === 'undo' ? 'redo' : 'undo';
  return inTurn(async () => {
    const step = useHistory.getState()[from].at(-1);
    if (!step) return;
    const drop = () => useHistory.setState((h) => ({ [from]: h[from].filter((s) => s !== step) }));
    try {
      const reverse = await step.reverse();
      drop();
      useHistory.setState((h) => ({ [to]: [...h[to], { label: step.label, reverse }] }));
      toast(`${from === 'undo' ? 'Undone' : 'Redone'}: ${step.label}`);
    } catch (error) {
      // The step stays, as the obstacle may pass, unless its subject is gone.
      if (error instanceof ApiError && error.status === 404) drop();
      toast(`Cannot ${from} “${step.label}”: ${messageOf(error)}`, { failed: true, action: { label: 'Skip it', run: drop } });
    }
  });
}
