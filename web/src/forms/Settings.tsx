import { useConstant } from '../api/client';
import type { Item } from '../api/items';
import type { Relationship } from '../api/types';
import { toggled } from '../canvas/ConnectDialog';
import { Balance, Execution } from '../cluster/settings';
import { Checkbox, Field, Select } from '../ui/Field';
import { Badge, Prose } from '../ui/Text';
import type { Draft } from './draft';
import { Colour, DraftLines, DraftNumber, DraftText } from './DraftFields';
import { FlowSettings } from './Properties';

const listAt = (draft: Draft, field: string) => (draft.fields[field] ?? []) as string[];

function Fate({ relationship: r, dropped }: { relationship: Relationship; dropped: boolean }) {
  if (r.connected) return <Badge tone="accent">Connected</Badge>;
  if (dropped) return <Badge>Dropped</Badge>;
  if (r.unrouted === 'must route') return <Badge tone="warn">Connect or drop it</Badge>;
  return r.unrouted === 'parks' ? (
    <Badge title="FlowFiles wait until someone retries or drops them">Parked</Badge>
  ) : (
    <Badge>Ends here</Badge>
  );
}

export function Relationships({ draft }: { draft: Draft }) {
  const relationships = draft.preview.kind === 'processor' ? (draft.preview.component.relationships ?? []) : [];
  const [drops, retries] = ['config.autoTerminatedRelationships', 'config.retriedRelationships'];
  const box = (field: string, label: string, name: string) => (
    <Checkbox
      label={label}
      checked={listAt(draft, field).includes(name)}
      onChange={(on) => draft.set(field, toggled(listAt(draft, field), name, on))}
    />
  );
  return (
    <>
      {relationships.map((r) => (
        <fieldset key={r.name} className="entries stack tight" aria-label={r.name} disabled={!draft.editable}>
          <div className="row">
            <h3 className="grow cut">{r.name}</h3>
            <Fate relationship={r} dropped={listAt(draft, drops).includes(r.name)} />
          </div>
          {r.description && (
            <p className="muted">
              <Prose text={r.description} />
            </p>
          )}
          <div className="row wide-gap">
            {!r.connected && (r.unrouted !== 'ends' || r.dropped) && box(drops, 'Drop', r.name)}
            {box(retries, 'Retry first', r.name)}
          </div>
        </fieldset>
      ))}
      {listAt(draft, retries).length > 0 && (
        <>
          <DraftNumber
            draft={draft}
            field="config.retryCount"
            label="Retries"
            help="How often a FlowFile is tried again before it takes the relationship."
          />
          <DraftText
            draft={draft}
            field="config.maxBackoffPeriod"
            label="Longest wait"
            help="The wait doubles with each retry, up to this."
          />
        </>
      )}
    </>
  );
}

function Schedule({ draft, item }: { draft: Draft; item: Item<'processor'> }) {
  const strategy = 'config.schedulingStrategy';
  const cron = draft.text(strategy) === 'CRON_DRIVEN';
  function setStrategy(value: string) {
    draft.set(strategy, value);
    draft.set('config.schedulingPeriod', value === 'CRON_DRIVEN' ? '0 0 * * * ?' : '0 sec');
  }
  const options = [
    { value: 'TIMER_DRIVEN', label: 'By period' },
    { value: 'CRON_DRIVEN', label: 'By cron expression' },
  ];
  const help = cron
    ? 'Seconds first, in local time: `0 0 6 * * MON-FRI`.'
    : 'The time between runs. With `0 sec` it runs whenever it has work.';
  return (
    <>
      <Field label="Scheduling">
        {(c) => (
          <Select {...c} options={options} disabled={!draft.editable} value={draft.text(strategy)} onChange={setStrategy} />
        )}
      </Field>
      <DraftText draft={draft} field="config.schedulingPeriod" label="Run schedule" help={help} />
      <Execution draft={draft} />
      {item.component.supportsParallelProcessing && (
        <DraftNumber
          draft={draft}
          field="config.concurrentlySchedulableTaskCount"
          label="Concurrent tasks"
          help="With more than one, FlowFiles can overtake each other."
        />
      )}
      <DraftText
        draft={draft}
        field="config.penaltyDuration"
        label="Penalty duration"
        help="How long a FlowFile waits after a failure that leads back here."
      />
      <DraftText draft={draft} field="config.yieldDuration" label="Yield duration" help="The pause after an outage." />
    </>
  );
}

const orders: Record<string, string> = {
  FirstInFirstOutPrioritizer: 'First in, first out',
  NewestFlowFileFirstPrioritizer: 'Newest first',
  OldestFlowFileFirstPrioritizer: 'Oldest first',
  PriorityAttributePrioritizer: 'By the attribute priority',
};

function Queue({ draft, item }: { draft: Draft; item: Item<'connection'> }) {
  const { data } = useConstant<{ prioritizerTypes: { type: string; typeName: string }[] }>('/flow/prioritizers');
  const options =
    data?.prioritizerTypes.map(({ type, typeName }) => ({ value: type, label: orders[typeName] ?? typeName })) ?? [];
  const order =
    listAt(draft, 'prioritizers')[0] ?? options.find((o) => o.label === orders.FirstInFirstOutPrioritizer)?.value ?? '';
  const selected = listAt(draft, 'selectedRelationships');
  // One that the source no longer has must be there to be unticked.
  const offered = [...new Set([item.component.availableRelationships ?? [], item.component.selectedRelationships ?? []].flat())];
  return (
    <>
      {item.component.source.type === 'PROCESSOR' && (
        <fieldset className="stack tight" disabled={!draft.editable}>
          <h3>Relationships</h3>
          {offered.map((name) => (
            <Checkbox
              key={name}
              label={name}
              checked={selected.includes(name)}
              onChange={(on) => draft.set('selectedRelationships', toggled(selected, name, on))}
            />
          ))}
        </fieldset>
      )}
      <DraftNumber
        draft={draft}
        field="backPressureObjectThreshold"
        label="Back pressure count"
        help="With this many FlowFiles queued, the processor before pauses."
      />
      <DraftText
        draft={draft}
        field="backPressureDataSizeThreshold"
        label="Back pressure size"
        help="It also pauses at this size."
      />
      <Field label="Order">
        {(c) => (
          <Select
            {...c}
            options={options}
            disabled={!draft.editable}
            value={order}
            onChange={(type) => draft.set('prioritizers', [type])}
          />
        )}
      </Field>
      <DraftText
        draft={draft}
        field="flowFileExpiration"
        label="Expiry"
        help="A FlowFile of this age is dropped. With `0 sec` none is."
      />
      <Balance draft={draft} />
    </>
  );
}

export function Settings({ draft }: { draft: Draft }) {
  const { item } = draft;
  if (item.kind === 'label')
    return (
      <>
        <DraftLines draft={draft} field="label" label="Text" />
        <Colour draft={draft} />
      </>
    );
  if (item.kind === 'funnel') return <p className="muted">A funnel joins several connections into one. It has no settings.</p>;
  return (
    <>
      <DraftText
        draft={draft}
        field="name"
        label="Name"
        placeholder={item.kind === 'connection' ? 'Shown in place of the relationships' : undefined}
      />
      {item.kind === 'connection' ? (
        <Queue draft={draft} item={item} />
      ) : (
        <DraftLines draft={draft} field={item.kind === 'processor' ? 'config.comments' : 'comments'} label="Comment" />
      )}
      {item.kind === 'group' && <FlowSettings draft={draft} />}
      {item.kind === 'processor' && (
        <>
          <Colour draft={draft} />
          <Schedule draft={draft} item={item} />
        </>
      )}
    </>
  );
}
