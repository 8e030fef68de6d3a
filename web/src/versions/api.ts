/** Registries, and how a group stands to its version. */
import { api, useGet } from '../api/client';
import type { Revision } from '../api/types';
import { inTurn } from '../edit/history';

export interface Shelved {
  registryId: string;
  bucketId: string;
  flowId: string;
}

export interface Standing extends Shelved {
  registryName: string;
  version: string;
  state: 'UP_TO_DATE' | 'LOCALLY_MODIFIED' | 'STALE' | 'LOCALLY_MODIFIED_AND_STALE' | 'SYNC_FAILURE';
  stateExplanation?: string;
}

export interface Control {
  processGroupRevision: Revision;
  versionControlInformation?: Standing;
}

export interface Version {
  version: string;
  timestamp: number;
  author: string;
  comments: string;
}

export const short = (version: string) => version.slice(0, 8);

export const controlPath = (groupId: string) => `/versions/process-groups/${groupId}`;

const registryPath = (...parts: string[]) => `/flow/registries/${parts.map(encodeURIComponent).join('/')}`;

export function useRegistries() {
  const { data } = useGet<{ registries: { id: string; component: { name: string } }[] }>('/flow/registries');
  return data?.registries.map(({ id, component }) => ({ value: id, label: component.name })) ?? [];
}

export function useBuckets(registryId: string) {
  const { data, error } = useGet<{ buckets?: { id: string }[] }>(registryPath(registryId, 'buckets'), { enabled: !!registryId });
  return { data: data && (data.buckets ?? []).map(({ id }) => id), error };
}

export function useFlows(registryId: string, bucketId: string) {
  const { data, error } = useGet<{ versionedFlows?: { versionedFlow: { flowId: string } }[] }>(
    registryPath(registryId, 'buckets', bucketId, 'flows'),
    { enabled: !!bucketId },
  );
  return { data: data && (data.versionedFlows ?? []).map(({ versionedFlow }) => versionedFlow.flowId), error };
}

/** The latest comes first. */
export function useVersions({ registryId, bucketId, flowId }: Shelved) {
  const { data, error } = useGet<{ versionedFlowSnapshotMetadataSet?: { versionedFlowSnapshotMetadata: Version }[] }>(
    registryPath(registryId, 'buckets', bucketId, 'flows', flowId, 'versions'),
    { enabled: !!flowId },
  );
  return {
    data: data && (data.versionedFlowSnapshotMetadataSet ?? []).map((entry) => entry.versionedFlowSnapshotMetadata),
    error,
  };
}

export const commit = (groupId: string, { processGroupRevision }: Control, versionedFlow: object) =>
  inTurn(() => api.post(controlPath(groupId), { processGroupRevision, versionedFlow }));

export const stopControl = (groupId: string, { processGroupRevision }: Control) =>
  inTurn(() => api.delete(`${controlPath(groupId)}?version=${processGroupRevision.version}`));

/** Changes a group to a version, or with none reverts it. Returns what the user should know. */
export async function restore(groupId: string, { processGroupRevision }: Control, version?: string) {
  const { request } = await inTurn(() =>
    api.post<{ request: { notes?: string[] } }>(`/versions/${version ? 'update' : 'revert'}-requests/process-groups/${groupId}`, {
      processGroupRevision,
      versionControlInformation: version ? { version } : undefined,
    }),
  );
  return request.notes ?? [];
}
