import { useMutation } from '@tanstack/react-query';
import { useEffect, type ReactNode } from 'react';
import type { Item } from '../api/items';
import { useLive } from '../api/live';
import { Button } from '../ui/Button';
import { PanelBody } from '../ui/Panel';
import { Notice } from '../ui/Text';
import type { Draft } from './draft';
import { Findings } from './DraftFields';

/** The body of a panel that edits a draft, above what is wrong with it and the buttons to apply it. */
export function DraftForm({
  draft,
  onApplied,
  children,
}: {
  draft: Draft;
  onApplied?: (item: Item) => void;
  children: ReactNode;
}) {
  const applying = useMutation({ mutationFn: () => draft.apply().then(onApplied), networkMode: 'always' });
  const ready = draft.dirty && !draft.clashing.length && !applying.isPending;
  // A refusal is out of date once the server is back, or its file is mended.
  const blocked = useLive((live) => live.offline || !!live.controller.fileProblems?.length);
  const { reset } = applying;
  useEffect(() => {
    if (!blocked) reset();
  }, [blocked, reset]);
  return (
    <form
      className="panel-form"
      tabIndex={-1}
      onSubmit={(e) => {
        e.preventDefault();
        // The button is about to be disabled, which would hand the keys to the canvas.
        if (document.activeElement instanceof HTMLButtonElement) e.currentTarget.focus();
        if (ready) applying.mutate();
      }}
      onInput={() => applying.error && applying.reset()}
    >
      <PanelBody>{children}</PanelBody>
      <Findings draft={draft} />
      {draft.dirty && applying.error && !draft.refusal && (
        <div className="findings">
          <Notice tone="bad">{applying.error.message}</Notice>
        </div>
      )}
      {draft.editable && (
        <div className="panel-foot row">
          <span className={`grow ${draft.dirty ? 'warn' : 'muted'}`} role="status">
            {draft.dirty ? 'Not applied yet' : 'Saved'}
          </span>
          <Button
            disabled={!draft.dirty}
            onClick={() => {
              draft.discard();
              applying.reset();
            }}
          >
            Discard
          </Button>
          <Button type="submit" look="primary" disabled={!ready}>
            Apply
          </Button>
        </div>
      )}
    </form>
  );
}
