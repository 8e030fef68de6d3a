import { keepPreviousData } from '@tanstack/react-query';
import { RotateCcw, Trash2 } from 'lucide-react';
import { useState } from 'react';
import { useGet } from '../api/client';
import type { Item } from '../api/items';
import { useLive, useStatus } from '../api/live';
import { useSettled } from '../forms/draft';
import { go } from '../shell/route';
import { may } from '../shell/session';
import { Button } from '../ui/Button';
import { Dialog, openDialog } from '../ui/Dialog';
import { Field, Select } from '../ui/Field';
import { bytes, count, plural } from '../ui/format';
import { Badge, Empty, Loaded, Notice } from '../ui/Text';
import { attempt } from '../ui/toast';
import { useData, type Origin, type QueueSize } from './api';
import { ComponentLink, Gaps, Page, Refresh, WithData } from './parts';
import { FlowFiles, useAtRest } from './Queue';
import { drop, retry } from './queueActions';

/** A queue that is no connection. */
interface LooseQueue extends Origin {
  id: string;
  name: string;
  kind: 'PARKED' | 'RETRY' | 'ORPHANED';
  relationship?: string;
  queueSize: QueueSize;
  canRetry: boolean;
  causes?: { message: string; count: number }[];
}

interface GroupStatus {
  name: string;
  processorStatusSnapshots?: { processorStatusSnapshot: { id: string; name: string } }[];
  processGroupStatusSnapshots?: { processGroupStatusSnapshot: GroupStatus }[];
}

const processorsIn = (group?: GroupStatus, path = ''): { value: string; label: string }[] => [
  ...(group?.processorStatusSnapshots ?? []).map(({ processorStatusSnapshot: p }) => ({ value: p.id, label: path + p.name })),
  ...(group?.processGroupStatusSnapshots ?? []).flatMap(({ processGroupStatusSnapshot: inner }) =>
    processorsIn(inner, `${path}${inner.name} / `),
  ),
];

function HandOverDialog({ queue }: { queue: LooseQueue }) {
  const [to, setTo] = useState('');
  const { data } = useGet<{ processGroupStatus: { aggregateSnapshot: GroupStatus } }>(
    '/flow/process-groups/root/status?recursive=true',
  );
  const options = [{ value: '', label: 'Choose one' }, ...processorsIn(data?.processGroupStatus.aggregateSnapshot)];
  return (
    <Dialog title="Retry in a processor" action={{ label: 'Retry', disabled: !to, run: () => retry(queue.id, undefined, to) }}>
      <Field label="Processor" help={`${queue.componentName} takes no input, or is no longer in the flow.`}>
        {(c) => <Select {...c} options={options} value={to} onChange={setTo} />}
      </Field>
    </Dialog>
  );
}

function Kind({ queue }: { queue: LooseQueue }) {
  if (queue.kind === 'PARKED') return <Badge tone="bad">{queue.relationship}</Badge>;
  if (queue.kind === 'RETRY') return <Badge tone="accent">waiting for a retry</Badge>;
  return (
    <Badge tone="warn" title={queue.name}>
      its connection is gone
    </Badge>
  );
}

function QueueCard({ queue, alone }: { queue: LooseQueue; alone: boolean }) {
  const [listed, setListed] = useState(alone);
  const { objectCount, byteCount } = queue.queueSize;
  const again = () => (queue.canRetry ? attempt(() => retry(queue.id)) : openDialog(<HandOverDialog queue={queue} />));
  return (
    <section className="loose stack" aria-label={`${queue.componentName} ${queue.relationship ?? ''}`.trim()}>
      <div className="row">
        {!alone && (
          <h2 className="cut">
            <ComponentLink of={queue} />
          </h2>
        )}
        <Kind queue={queue} />
        <span className="muted grow">
          {plural(objectCount, 'FlowFile')} · {bytes(byteCount)}
        </span>
        {may('operate') && (
          <div className="row">
            {queue.kind !== 'RETRY' && (
              <Button icon={RotateCcw} onClick={again}>
                {queue.canRetry ? 'Retry all' : 'Retry in…'}
              </Button>
            )}
            <Button icon={Trash2} onClick={() => drop(queue.id)}>
              Drop all…
            </Button>
          </div>
        )}
      </div>
      {!!queue.causes?.length && (
        <ul className="causes" aria-label="Causes">
          {queue.causes.map((cause) => (
            <li key={cause.message}>
              <b>{count(cause.count)} ×</b>
              <span className="anywhere">{cause.message}</span>
            </li>
          ))}
        </ul>
      )}
      {may('readData') && (
        <details open={listed} onToggle={(e) => setListed(e.currentTarget.open)}>
          <summary>FlowFiles</summary>
          {listed && <FlowFiles queueId={queue.id} asOf={objectCount} canRetry={queue.canRetry && queue.kind !== 'RETRY'} />}
        </details>
      )}
    </section>
  );
}

function LooseQueues({ asOf, componentId }: { asOf: unknown; componentId?: string }) {
  const query = useData<{ queues: LooseQueue[]; errors?: string[] }>('/penstock/queues', {
    asOf,
    placeholderData: keepPreviousData,
  });
  return (
    <Loaded query={query}>
      {({ queues, errors }) => {
        const shown = queues.filter((q) => q.queueSize.objectCount && (!componentId || q.componentId === componentId));
        return (
          <>
            <Gaps of={errors} />
            {shown.map((queue) => (
              <QueueCard key={queue.id} queue={queue} alone={!!componentId} />
            ))}
            {shown.length ? (
              <WithData what="the FlowFiles and their causes" />
            ) : (
              <Empty>Nothing is parked. A FlowFile that fails and has no route would wait here.</Empty>
            )}
          </>
        );
      }}
    </Loaded>
  );
}

export function ParkedTab({ item }: { item: Item }) {
  const status = useStatus(item.id);
  return (
    <LooseQueues componentId={item.id} asOf={[useAtRest(status?.flowFilesParked), useSettled(status?.flowFilesQueued, 1500)]} />
  );
}

export function ParkedPage() {
  const { flowFilesParked, flowFilesQueued, orphanedQueues } = useLive((live) => live.controller);
  return (
    <Page title="Parked FlowFiles" tools={<Refresh />}>
      <div className="page-body stack narrow">
        <LooseQueues asOf={[useAtRest(flowFilesParked), useSettled(flowFilesQueued, 1500), orphanedQueues?.length]} />
      </div>
    </Page>
  );
}

/** Says that FlowFiles wait where the canvas does not show them. */
export function Orphans() {
  const waiting = useLive((live) => live.controller.orphanedQueues?.reduce((sum, queue) => sum + queue.flowFiles, 0));
  return (
    !!waiting && (
      <Notice tone="warn">
        Connections that are no longer in the flow still hold {plural(waiting, 'FlowFile')}.{' '}
        <button type="button" className="link" onClick={() => go({ view: 'Parked' })}>
          Retry or drop them
        </button>
      </Notice>
    )
  );
}
