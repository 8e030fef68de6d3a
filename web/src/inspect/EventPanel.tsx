import { GitFork, Repeat } from 'lucide-react';
import { useState } from 'react';
import { api } from '../api/client';
import { go, useRoute } from '../shell/route';
import { may } from '../shell/session';
import { Button } from '../ui/Button';
import { Dialog, openDialog } from '../ui/Dialog';
import { bytes } from '../ui/format';
import { Panel, PanelBody, Tabs } from '../ui/Panel';
import { Badge, Loaded, Notice, type Tone } from '../ui/Text';
import { toast } from '../ui/toast';
import { eventContent, onNode, refreshData, useData, type OnNode, type ProvenanceEvent } from './api';
import { Attributes } from './Attributes';
import { Content } from './Content';
import { Choice, ComponentLink, duration, exactTime, Facts, showLineage, WithData } from './parts';

export const eventTones: Record<string, Tone | undefined> = {
  CREATE: 'good',
  RECEIVE: 'good',
  FORK: 'accent',
  CLONE: 'accent',
  JOIN: 'accent',
  CONTENT_MODIFIED: undefined,
  ATTRIBUTES_MODIFIED: undefined,
  ROUTE: undefined,
  SEND: 'good',
  DROP: undefined,
  EXPIRE: 'warn',
  REPLAY: 'warn',
};

export function EventType({ of, brief }: { of: { eventType: string; relationship?: string }; brief?: boolean }) {
  const tone = of.relationship === 'failure' ? 'bad' : eventTones[of.eventType];
  return <Badge tone={tone}>{brief ? of.eventType.replace('_MODIFIED', '') : of.eventType}</Badge>;
}

/** Opens an event's panel beside the view that the user is in, or closes it. */
export const showEvent = (id?: number, on?: OnNode) =>
  go({ ...useRoute.getState(), event: id?.toString(), node: on?.clusterNodeId });

/** Tells whether an event is the one whose panel is open. */
export function useShownEvent() {
  const { event, node } = useRoute();
  return (id: number, on: OnNode) => String(id) === event && on.clusterNodeId === node;
}

function askToReplay({ eventId, clusterNodeId, componentName }: ProvenanceEvent) {
  async function run() {
    const reply = await api.post<{ provenanceEvent: ProvenanceEvent }>('/provenance-events/replays', { eventId, clusterNodeId });
    const copy = reply.provenanceEvent;
    toast('A copy is queued.', { action: { label: 'Follow it', run: () => showLineage(copy.flowFileUuid, { clusterNodeId }) } });
    void refreshData();
  }
  openDialog(
    <Dialog title="Replay this step?" action={{ label: 'Replay', run }}>
      <p>A copy of the FlowFile runs through the flow again from {componentName}. Destinations receive it as new data.</p>
    </Dialog>,
  );
}

function Contents({ event }: { event: ProvenanceEvent }) {
  const [when, setWhen] = useState<'Before' | 'After'>('After');
  const changed = event.inputContentClaimFileSizeBytes !== undefined && !event.contentEqual;
  const side = changed && when === 'Before' ? 'input' : 'output';
  return (
    <>
      {changed && <Choice label="Side of the step" of={['Before', 'After']} value={when} onChange={setWhen} />}
      {event.contentEqual && <p className="muted">This step did not change the content.</p>}
      {event[`${side}ContentAvailable`] ? (
        <Content content={eventContent(event, side)} />
      ) : (
        <Notice>This content is no longer kept.</Notice>
      )}
    </>
  );
}

function Details({ event }: { event: ProvenanceEvent }) {
  return (
    <Facts
      of={{
        Time: exactTime(event.eventTimestamp),
        Component: <ComponentLink of={event} />,
        Type: event.componentType,
        Relationship: event.relationship,
        Outcome: event.ended && 'The FlowFile left the flow here',
        Node: event.clusterNodeAddress,
        Filename: event.filename,
        Size: bytes(event.fileSizeBytes),
        Address: event.transitUri,
        Details: event.details,
        'In the flow for': duration(event.lineageDuration),
        FlowFile: <code>{event.flowFileUuid}</code>,
        'Event id': <code>{event.eventId}</code>,
        Replay: !event.replayAvailable && `Not possible: ${event.replayExplanation ?? ''}`,
      }}
    />
  );
}

const tabs = ['Details', 'Attributes', 'Content'] as const;

function Event({ id, tab, onTab }: { id: string; tab: (typeof tabs)[number]; onTab: (tab: (typeof tabs)[number]) => void }) {
  const { node, view } = useRoute();
  const query = useData<{ provenanceEvent: ProvenanceEvent }>(
    onNode(`/provenance-events/${Number(id)}`, { clusterNodeId: node }),
  );
  const event = query.data && { clusterNodeId: node, ...query.data.provenanceEvent };
  const actions = event && (
    <>
      {view !== 'Lineage' && (
        <Button icon={GitFork} onClick={() => showLineage(event.flowFileUuid, event, event.eventId)}>
          Lineage
        </Button>
      )}
      {may('operate') && (
        <Button
          icon={Repeat}
          disabled={!event.replayAvailable}
          title={event.replayExplanation}
          onClick={() => askToReplay(event)}
        >
          Replay…
        </Button>
      )}
    </>
  );
  const subtitle = event ? (
    <>
      <EventType of={event} />
      <span className="cut">{event.filename}</span>
    </>
  ) : (
    '…'
  );
  return (
    <Panel title={event?.componentName ?? 'Event'} subtitle={subtitle} actions={actions} onClose={() => showEvent()}>
      <Tabs tabs={tabs} current={tab} onChange={onTab} />
      <PanelBody>
        <Loaded query={{ data: event, error: query.error }}>
          {(event) =>
            tab === 'Details' ? (
              <Details event={event} />
            ) : (
              <WithData what="attributes and content">
                {tab === 'Attributes' ? <Attributes of={event.attributes} /> : <Contents event={event} />}
              </WithData>
            )
          }
        </Loaded>
      </PanelBody>
    </Panel>
  );
}

/** The panel of the event that the address names. It keeps its tab from one event to the next. */
export function EventPanel() {
  const id = useRoute((route) => route.event);
  const [tab, setTab] = useState<(typeof tabs)[number]>('Details');
  return id && <Event id={id} tab={tab} onTab={setTab} />;
}
