import { useInfiniteQuery } from '@tanstack/react-query';
import { GitFork, Search, X } from 'lucide-react';
import { useState } from 'react';
import { api } from '../api/client';
import { go, useRoute } from '../shell/route';
import { may } from '../shell/session';
import { Button, IconButton } from '../ui/Button';
import { Field, Select, TextField } from '../ui/Field';
import { bytes } from '../ui/format';
import { Table } from '../ui/Table';
import { Loaded, Notice } from '../ui/Text';
import { refreshData, type EventSummary } from './api';
import { EventPanel, eventTones, EventType, showEvent, useShownEvent } from './EventPanel';
import { Clipped, exactTime, Gaps, nodeColumn, Page, showLineage, WithData } from './parts';

/** The keys of the address that say what is searched for. */
const keys = ['file', 'type', 'relationship', 'attribute', 'from', 'to', 'component', 'componentName'] as const;
type Filter = Record<(typeof keys)[number], string>;

interface Results {
  provenanceEvents: EventSummary[];
  continuation?: object;
  errors: string[];
}

function requestOf(filter: Filter) {
  const [, attribute = filter.attribute, value = '*'] = /^(.*?)=(.*)$/s.exec(filter.attribute) ?? [];
  const isUuid = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(filter.file) || !may('readData');
  const terms = {
    ...(attribute && { [attribute.trim()]: value.trim() }),
    [isUuid ? 'FlowFileUUID' : 'Filename']: filter.file,
    EventType: filter.type,
    Relationship: filter.relationship,
    ProcessorID: filter.component,
  };
  const date = (local: string) => (local ? new Date(local).toISOString() : undefined);
  return {
    searchTerms: Object.fromEntries(Object.entries(terms).flatMap(([name, value]) => (value ? [[name, { value }]] : []))),
    startDate: date(filter.from),
    endDate: date(filter.to),
    maxResults: 100,
    summarize: true,
  };
}

function useEvents(filter: Filter) {
  return useInfiniteQuery({
    queryKey: ['data', 'provenance', filter],
    gcTime: 0,
    initialPageParam: {},
    queryFn: async ({ pageParam, signal }) => {
      const body = { provenance: { request: { ...requestOf(filter), ...pageParam } } };
      return (await api.post<{ provenance: { results: Results } }>('/provenance', body, signal)).provenance.results;
    },
    getNextPageParam: ({ continuation }) => (continuation ? { continuation } : undefined),
  });
}

function SearchForm({ filter }: { filter: Filter }) {
  const [typed, setTyped] = useState(filter);
  const bind = (key: keyof Filter) => ({ value: typed[key], onChange: (value: string) => setTyped({ ...typed, [key]: value }) });
  return (
    <form
      className="filters"
      role="search"
      onSubmit={(e) => {
        e.preventDefault();
        if (keys.every((key) => typed[key] === filter[key])) void refreshData();
        go({ view: 'Provenance', ...typed });
      }}
    >
      {may('readData') ? (
        <>
          <TextField label="Filename or UUID" placeholder="orders*.csv" {...bind('file')} />
          <TextField label="Attribute" placeholder="name=value" {...bind('attribute')} />
        </>
      ) : (
        <TextField label="FlowFile UUID" {...bind('file')} />
      )}
      <Field label="Event type">
        {(c) => <Select {...c} options={[{ value: '', label: 'Any' }, ...Object.keys(eventTones)]} {...bind('type')} />}
      </Field>
      <TextField label="Relationship" placeholder="Any" {...bind('relationship')} />
      <TextField label="From" type="datetime-local" {...bind('from')} />
      <TextField label="Until" type="datetime-local" {...bind('to')} />
      <Button type="submit" look="primary" icon={Search}>
        Search
      </Button>
    </form>
  );
}

const keyOf = (event: EventSummary) => `${event.clusterNodeId ?? ''}/${event.eventId}`;

function Events({ events }: { events: EventSummary[] }) {
  const isShown = useShownEvent();
  const opened = useRoute((route) => !!route.event);
  return (
    <Table
      label="Events"
      rows={events}
      rowKey={keyOf}
      empty="No event matches. Values match whole and by case; * and ? are wildcards."
      onOpen={(e) => showEvent(e.eventId, e)}
      isCurrent={(e) => isShown(e.eventId, e)}
      columns={[
        { title: 'Time', cell: (e) => <span className="unbroken">{exactTime(e.eventTimestamp)}</span> },
        { title: 'Type', cell: (e) => <EventType of={e} brief={opened} /> },
        { title: 'Component', cell: (e) => <Clipped>{e.componentName}</Clipped> },
        { title: 'Relationship', cell: (e) => e.relationship },
        { title: 'FlowFile', cell: (e) => <Clipped>{e.filename ?? e.flowFileUuid}</Clipped> },
        ...nodeColumn(events),
        { title: 'Size', number: true, cell: (e) => bytes(e.fileSizeBytes) },
        {
          title: '',
          number: true,
          cell: (e) => (
            <IconButton icon={GitFork} label="Show lineage" onClick={() => showLineage(e.flowFileUuid, e, e.eventId)} />
          ),
        },
      ]}
    />
  );
}

export function Provenance() {
  const route = useRoute();
  const filter = Object.fromEntries(keys.map((key) => [key, route[key] ?? ''])) as Filter;
  const query = useEvents(filter);
  const only = filter.component && (
    <Button
      aria-pressed
      title="Show the events of all components"
      onClick={() => go({ ...route, component: '', componentName: '' })}
    >
      Only {filter.componentName}
      <X aria-hidden />
    </Button>
  );
  return (
    <>
      <Page title="Provenance" tools={only}>
        <SearchForm key={JSON.stringify(filter)} filter={filter} />
        <div className="page-body stack flush">
          <WithData what="filenames, attributes and content" />
          <Loaded query={query}>
            {({ pages }) => (
              <>
                <Gaps of={pages.at(-1)?.errors} />
                <Events events={pages.flatMap((page) => page.provenanceEvents)} />
                {query.error && <Notice tone="bad">{query.error.message}</Notice>}
                {query.hasNextPage && (
                  <Button className="more" disabled={query.isFetching} onClick={() => void query.fetchNextPage()}>
                    Show older events
                  </Button>
                )}
              </>
            )}
          </Loaded>
        </div>
      </Page>
      <EventPanel />
    </>
  );
}
