import { api } from '../api/client';
import { pathOf, type Ref } from '../api/items';
import type { State } from '../api/types';
import { onLatest } from './edits';
import { inTurn } from './history';

/** Starts, stops, enables or disables. For a group it applies to all that is in it. */
export function setState(refs: Ref[], state: State | 'RUN_ONCE') {
  return inTurn(async () => {
    const refusals: string[] = [];
    for (const ref of refs) {
      const sending =
        ref.kind === 'group'
          ? api.put(`/flow/process-groups/${ref.id}`, { id: ref.id, state })
          : onLatest(ref, ({ revision }) => api.put(`${pathOf(ref)}/run-status`, { revision, state }));
      await sending.catch((error: Error) => refusals.push(error.message));
    }
    if (refusals.length) throw new Error(refusals.slice(0, 3).join('\n'));
  });
}

export const terminate = (ref: Ref) => inTurn(() => api.delete(`${pathOf(ref)}/threads`));
