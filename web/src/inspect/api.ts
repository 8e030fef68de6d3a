/** Queued FlowFiles and provenance events, as the API has them. */
import { useQuery, type UseQueryOptions } from '@tanstack/react-query';
import { api, queries } from '../api/client';

/** In a cluster, the node that holds something. */
export interface OnNode {
  clusterNodeId?: string;
  clusterNodeAddress?: string;
}

export const onNode = (path: string, { clusterNodeId }: OnNode) =>
  clusterNodeId ? `${path}?clusterNodeId=${encodeURIComponent(clusterNodeId)}` : path;

export interface QueueSize {
  objectCount: number;
  byteCount: number;
}

export interface Queued extends OnNode {
  uuid: string;
  filename: string;
  size: number;
  queuedDuration: number;
  lineageDuration: number;
  penalized: boolean;
  relationship: string;
  errorMessage?: string;
}

export interface Listing {
  listingRequest: { queueSize: QueueSize; flowFileSummaries: Queued[]; failureReason?: string; waitingInKafka?: number };
}

export const listingPath = (queueId: string) => `/flowfile-queues/${queueId}/listing-requests`;

/** A component, which has no group once it has left the flow. */
export interface Origin {
  componentId: string;
  componentName: string;
  componentType?: string;
  groupId?: string;
}

export interface EventSummary extends Origin, OnNode {
  eventId: number;
  eventType: string;
  eventTimestamp: string;
  flowFileUuid: string;
  fileSizeBytes: number;
  lineageDuration: number;
  parentUuids: string[];
  relationship?: string;
  ended: boolean;
  filename?: string;
  details?: string;
  transitUri?: string;
}

export interface Attribute {
  name: string;
  value: string | null;
  previousValue?: string | null;
}

export interface ProvenanceEvent extends EventSummary {
  attributes: Attribute[];
  inputContentAvailable: boolean;
  inputContentClaimFileSizeBytes?: number;
  outputContentAvailable: boolean;
  contentEqual: boolean;
  replayAvailable: boolean;
  replayExplanation?: string;
}

export type Side = 'input' | 'output';

/** The content of a FlowFile: where to download it, and how a tryout names it. */
export interface ContentRef {
  path: string;
  size: number;
  tryout: { source: object };
}

export const queuedContent = (queueId: string, file: Queued): ContentRef => ({
  path: onNode(`/flowfile-queues/${queueId}/flowfiles/${file.uuid}/content`, file),
  size: file.size,
  tryout: { source: { queueId, flowFileUuid: file.uuid, clusterNodeId: file.clusterNodeId } },
});

export const eventContent = (event: ProvenanceEvent, side: Side): ContentRef => ({
  path: onNode(`/provenance-events/${event.eventId}/content/${side}`, event),
  size: side === 'input' ? (event.inputContentClaimFileSizeBytes ?? 0) : event.fileSizeBytes,
  tryout: { source: { eventId: event.eventId, side, clusterNodeId: event.clusterNodeId } },
});

export interface Column {
  name: string;
  type: string;
}

export interface Records {
  columns: Column[];
  rows: (string | null)[][];
  count: number;
}

type Options<T> = Omit<UseQueryOptions<T>, 'queryKey' | 'queryFn'> & { body?: unknown; asOf?: unknown };

/** Reads data, with a POST if there is a body. It is read again when `asOf` changes, and forgotten once it is not shown. */
export function useData<T>(path: string, { body, asOf, ...options }: Options<T> = {}) {
  return useQuery({
    queryKey: ['data', path, body, asOf],
    queryFn: ({ signal }) => (body ? api.post<T>(path, body, signal) : api.get<T>(path, signal)),
    gcTime: 0,
    ...options,
  });
}

export const refreshData = () => queries.invalidateQueries({ queryKey: ['data'] });
