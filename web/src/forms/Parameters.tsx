import { Lock, Plus, Trash2 } from 'lucide-react';
import { useState } from 'react';
import { api, useGet } from '../api/client';
import { asItem, nameOf, pathOf, useContexts, type Item } from '../api/items';
import type { Entity, Parameter, ParameterContext } from '../api/types';
import { toggled } from '../canvas/ConnectDialog';
import { change, onLatest } from '../edit/edits';
import { fieldsOf, mask, namesIn } from '../edit/fields';
import { inTurn } from '../edit/history';
import { may } from '../shell/session';
import { Button, IconButton } from '../ui/Button';
import { confirm, Dialog, openDialog } from '../ui/Dialog';
import { Checkbox, Field, Input, Select, TextField } from '../ui/Field';
import { Loaded } from '../ui/Text';
import { attempt } from '../ui/toast';
import { useDraft, type Draft } from './draft';
import { DraftText, Findings } from './DraftFields';
import { DraftForm } from './DraftForm';
import { Entries } from './Entries';

const sourceOf = (item: Item, name: string) =>
  item.kind === 'context' && item.component.parameters?.find(({ parameter }) => parameter.name === name)?.parameter.source;

function ParameterList({ draft, help }: { draft: Draft; help: string }) {
  return (
    <Entries
      title="Parameters"
      help={help}
      names={namesIn(draft.fields, 'parameter/')}
      onSet={draft.editable ? (name, present) => draft.set(`parameter/${name}`, present ? { value: '' } : null) : undefined}
    >
      {(name, remove) => {
        const key = `parameter/${name}`;
        const parameter = draft.fields[key] as Parameter;
        const source = sourceOf(draft.item, name);
        const isNew = !fieldsOf(draft.item)[key];
        const stored = parameter.sensitive && parameter.value === mask;
        const secrecy = (isNew || parameter.sensitive) && (
          <IconButton
            icon={Lock}
            label={`${name} is sensitive`}
            aria-pressed={!!parameter.sensitive}
            disabled={!isNew}
            onClick={() => draft.set(key, { ...parameter, sensitive: !parameter.sensitive })}
          />
        );
        return (
          <Field
            label={name}
            help={source ? `From ${source}.` : parameter.description || undefined}
            aside={
              <>
                {secrecy}
                {remove}
              </>
            }
          >
            {(c) => (
              <Input
                {...c}
                type={parameter.sensitive ? 'password' : 'text'}
                autoComplete={parameter.sensitive ? 'new-password' : 'off'}
                disabled={!draft.editable}
                placeholder={stored ? 'Set, and never shown' : ''}
                value={stored ? '' : (parameter.value ?? '')}
                onChange={(value) => draft.set(key, { ...parameter, value })}
              />
            )}
          </Field>
        );
      }}
    </Entries>
  );
}

const useParameterContext = (id: string) => useGet<Entity<ParameterContext>>(pathOf({ kind: 'context', id }));

function ContextForm({ item }: { item: Item<'context'> }) {
  const draft = useDraft(item);
  const others = useContexts().filter((other) => other.id !== item.id);
  const inherited = ((draft.fields.inheritedParameterContexts ?? []) as { id: string }[]).map(({ id }) => id);
  const borrowed = item.component.parameters?.filter(({ parameter }) => parameter.inherited) ?? [];
  return (
    <Dialog
      title={`Context ${nameOf(item)}`}
      action={draft.editable ? { label: 'Apply', run: draft.apply } : undefined}
      onCancel={draft.discard}
      aboveFooter={<Findings draft={draft} />}
    >
      <DraftText draft={draft} field="name" label="Name" />
      <ParameterList draft={draft} help="Every group that uses this context has them." />
      <fieldset className="stack tight" disabled={!draft.editable}>
        {others.map((other) => (
          <Checkbox
            key={other.id}
            label={`Inherit from ${nameOf(other)}`}
            checked={inherited.includes(other.id)}
            onChange={(on) =>
              draft.set(
                'inheritedParameterContexts',
                toggled(inherited, other.id, on).map((id) => ({ id })),
              )
            }
          />
        ))}
      </fieldset>
      {borrowed.length > 0 && (
        <p className="muted anywhere">Inherited: {borrowed.map(({ parameter }) => parameter.name).join(', ')}</p>
      )}
    </Dialog>
  );
}

function ContextDialog({ id }: { id: string }) {
  const { data } = useParameterContext(id);
  return data && <ContextForm item={asItem('context', data)} />;
}

const bind = (group: Item<'group'>, id: string) => change(group, fieldsOf(group), { parameterContext: id ? { id } : null });

function NewContextDialog({ group }: { group: Item<'group'> }) {
  const [name, setName] = useState('');
  async function run() {
    const { id } = await inTurn(() =>
      api.post<Entity>('/parameter-contexts', { revision: { version: 0 }, component: { name: name.trim() } }),
    );
    await bind(group, id);
    openDialog(<ContextDialog id={id} />);
  }
  return (
    <Dialog title="New parameter context" action={{ label: 'Create', run, disabled: !name.trim() }}>
      <TextField label="Name" value={name} onChange={setName} />
    </Dialog>
  );
}

function deleteContext(context: Item<'context'>) {
  const run = () =>
    inTurn(() => onLatest(context, ({ revision }) => api.delete(`${pathOf(context)}?version=${revision.version}`)));
  confirm(
    `Delete the context ${nameOf(context)}?`,
    'Its parameters go with it, and the groups that use it lose them. This cannot be undone.',
    'Delete',
    run,
  );
}

function OwnParameters({ group, item }: { group: Item<'group'>; item: Item<'context'> }) {
  const draft = useDraft(item);
  const contexts = useContexts();
  const options = [{ value: '', label: 'None' }, ...contexts.map((context) => ({ value: context.id, label: nameOf(context) }))];
  return (
    <DraftForm draft={draft}>
      <ParameterList draft={draft} help="A property uses one as `#{name}`, here and in the groups inside." />
      <Field
        label="Parameter context"
        help="A named set of parameters that several groups can share. The group's own come first."
      >
        {(c) => (
          <div className="row">
            <Select
              {...c}
              options={options}
              disabled={!may('edit')}
              value={(fieldsOf(group).parameterContext as { id: string } | null)?.id ?? ''}
              onChange={(id) => attempt(() => bind(group, id))}
            />
            {may('edit') && (
              <IconButton
                icon={Plus}
                label="New parameter context"
                onClick={() => openDialog(<NewContextDialog group={group} />)}
              />
            )}
          </div>
        )}
      </Field>
      {contexts.map((context) => (
        <div key={context.id} className="row">
          <span className="grow cut">{nameOf(context)}</span>
          <Button aria-label={`Open ${nameOf(context)}`} onClick={() => openDialog(<ContextDialog id={context.id} />)}>
            Open
          </Button>
          {may('edit') && <IconButton icon={Trash2} label={`Delete ${nameOf(context)}`} onClick={() => deleteContext(context)} />}
        </div>
      ))}
    </DraftForm>
  );
}

export function Parameters({ group }: { group: Item<'group'> }) {
  const query = useParameterContext(group.component.ownParameters?.id ?? '');
  return <Loaded query={query}>{(entity) => <OwnParameters group={group} item={asItem('context', entity)} />}</Loaded>;
}
