import { problemsOf } from '../api/items';
import { fieldsOf, stampKey, titleOf } from '../edit/fields';
import { Button } from '../ui/Button';
import { Field, TextField } from '../ui/Field';
import { Notice } from '../ui/Text';
import type { Draft } from './draft';

interface Props {
  draft: Draft;
  field: string;
  label: string;
  help?: string;
  placeholder?: string;
}

export function DraftText({ draft, field, ...rest }: Props) {
  return <TextField {...rest} disabled={!draft.editable} value={draft.text(field)} onChange={(text) => draft.set(field, text)} />;
}

export function DraftNumber({ draft, field, ...rest }: Props) {
  return (
    <TextField
      {...rest}
      type="number"
      min={0}
      required
      disabled={!draft.editable}
      value={draft.text(field)}
      onChange={(text) => draft.set(field, text === '' ? '' : Number(text))}
    />
  );
}

export function DraftLines({ draft, field, label }: Props) {
  return (
    <Field label={label}>
      {(c) => (
        <textarea
          {...c}
          className="input"
          disabled={!draft.editable}
          value={draft.text(field)}
          onChange={(e) => draft.set(field, e.target.value)}
        />
      )}
    </Field>
  );
}

const colours = {
  None: '',
  Blue: '#3b82f6',
  Teal: '#14b8a6',
  Green: '#22c55e',
  Yellow: '#eab308',
  Orange: '#f97316',
  Red: '#ef4444',
  Violet: '#8b5cf6',
};

export function Colour({ draft }: { draft: Draft }) {
  const field = 'style.background-color';
  return (
    <fieldset className="field" disabled={!draft.editable}>
      <legend className="field-label">Colour</legend>
      <div className="row">
        {Object.entries(colours).map(([name, colour]) => (
          <input
            key={name}
            type="radio"
            name="colour"
            className="swatch"
            aria-label={name}
            title={name}
            style={{ background: colour }}
            checked={draft.text(field) === colour}
            onChange={() => draft.set(field, colour || null)}
          />
        ))}
      </div>
    </fieldset>
  );
}

/** A parameter has its value inside. */
const valueOf = (field: unknown) => (field as { value?: unknown } | null)?.value ?? field ?? '';

/** Why the item could not start as typed, and where the typing has met someone else's. */
export function Findings({ draft }: { draft: Draft }) {
  const problems = problemsOf(draft.preview);
  const inUse = draft.item.component.state === 'RUNNING' || draft.item.component.state === 'ENABLED';
  const theirs = fieldsOf(draft.item);
  if (!draft.clashing.length && !draft.refusal && !problems.length) return null;
  return (
    <div className="findings stack tight">
      {draft.clashing.map((key) => (
        <Notice key={key} tone="bad">
          <p>
            Someone else has changed {titleOf(key)} to{' '}
            {stampKey(key) in theirs ? 'another secret' : <code>{JSON.stringify(valueOf(theirs[key]))}</code>}.
          </p>
          <div className="row">
            <Button onClick={() => draft.settle(key, 'mine')}>Keep mine</Button>
            <Button onClick={() => draft.settle(key, 'theirs')}>Take theirs</Button>
          </div>
        </Notice>
      ))}
      {draft.refusal && <Notice tone="bad">{draft.refusal}</Notice>}
      {!draft.refusal && problems.length > 0 && (
        <Notice tone="warn">
          <strong>
            {inUse ? 'Cannot run like this' : draft.item.kind === 'service' ? 'Cannot be enabled yet' : 'Cannot start yet'}
          </strong>
          <ul>
            {problems.map((problem) => (
              <li key={problem}>{problem}</li>
            ))}
          </ul>
        </Notice>
      )}
    </div>
  );
}
