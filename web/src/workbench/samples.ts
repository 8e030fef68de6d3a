import { useQueries } from '@tanstack/react-query';
import { api } from '../api/client';
import { useStatus } from '../api/live';
import type { GroupFlow } from '../api/types';
import { eventContent, listingPath, queuedContent, useData, type Listing, type ProvenanceEvent } from '../inspect/api';
import { bytes } from '../ui/format';

/** What the queries are tried on. */
export interface Sample {
  key: string;
  label: string;
  tryout: object;
}

const mostBytes = 4 << 20;
const mostOffered = 20;

export async function uploaded(file: File): Promise<Sample> {
  if (file.size > mostBytes) throw new Error(`A sample may have ${bytes(mostBytes)}. Choose a smaller file, or queue this one.`);
  const url = await new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });
  return {
    key: `upload ${Date.now()}`,
    label: `Uploaded: ${file.name} (${bytes(file.size)})`,
    tryout: { source: { base64: url.slice(url.lastIndexOf(',') + 1) }, attributes: { filename: file.name } },
  };
}

/** The FlowFiles that wait for a processor, that it has parked, and that it took lately. */
export function useSamples(group: GroupFlow, id: string) {
  const incoming = group.flow.connections?.filter((c) => c.component.destination.id === id) ?? [];
  const parked = useStatus(id)?.parked ?? [];
  const queues = [...incoming.map(({ id }) => ({ id, as: 'Queued' })), ...parked.map(({ id }) => ({ id, as: 'Parked' }))];
  const waiting = useQueries({
    queries: queues.map(({ id, as }) => ({
      queryKey: ['data', 'samples', id],
      gcTime: 0,
      queryFn: async (): Promise<Sample[]> =>
        (await api.post<Listing>(listingPath(id), {})).listingRequest.flowFileSummaries.slice(0, mostOffered).map((file) => ({
          key: file.uuid,
          label: `${as}: ${file.filename} (${bytes(file.size)})`,
          tryout: queuedContent(id, file).tryout,
        })),
    })),
  });
  const latest = useData<{ latestProvenanceEvents: { provenanceEvents: ProvenanceEvent[] } }>(
    `/provenance-events/latest/${id}?limit=${3 * mostOffered}`,
  );
  const recent = (latest.data?.latestProvenanceEvents.provenanceEvents ?? [])
    .filter((event) => event.inputContentAvailable)
    .map((event): Sample => {
      const { size, tryout } = eventContent(event, 'input');
      // Each result of a step has an event, and they share their input.
      return { key: event.parentUuids[0] ?? event.flowFileUuid, label: `Recent: ${event.filename} (${bytes(size)})`, tryout };
    });
  const all = [...waiting.flatMap((query) => query.data ?? []), ...recent];
  return {
    samples: all.filter((sample, i) => all.findIndex(({ key }) => key === sample.key) === i),
    loading: [latest, ...waiting].some((query) => query.isPending),
  };
}
