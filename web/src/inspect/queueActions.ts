import { api } from '../api/client';
import { confirm } from '../ui/Dialog';
import { plural } from '../ui/format';
import { toast } from '../ui/toast';
import { refreshData, type Queued, type QueueSize } from './api';

async function act(verb: 'retry' | 'drop', done: string, queueId: string, file?: Queued, processorId?: string) {
  const { objectCount } = await api.post<QueueSize>(`/penstock/queues/${queueId}/${verb}`, {
    uuids: file && [file.uuid],
    processorId,
  });
  toast(objectCount ? `${done} ${plural(objectCount, 'FlowFile')}` : 'Nothing was left in the queue to take.');
  void refreshData();
}

/** Retries one FlowFile, or all. */
export const retry = (queueId: string, file?: Queued, processorId?: string) =>
  act('retry', 'Queued again:', queueId, file, processorId);

/** Drops one FlowFile, or all, once the user has agreed. */
export function drop(queueId: string, file?: Queued, then?: () => void) {
  const what = file ? `The FlowFile ${file.filename}` : 'Every FlowFile in this queue';
  confirm(
    file ? 'Drop this FlowFile?' : 'Empty the queue?',
    `${what} leaves the flow. Undo does not bring it back.`,
    'Drop',
    () => act('drop', 'Dropped', queueId, file).then(then),
  );
}

export function emptyGroup(groupId: string) {
  const text =
    'Every FlowFile that is queued in this group, or in a group inside it, leaves the flow. Parked ones stay. Undo does not bring them back.';
  confirm('Empty all queues?', text, 'Drop', async () => {
    const { dropRequest } = await api.post<{ dropRequest: { droppedCount: number; failureReason?: string } }>(
      `/process-groups/${groupId}/empty-all-connections-requests`,
    );
    const { droppedCount, failureReason } = dropRequest;
    toast(`Dropped ${plural(droppedCount, 'FlowFile')}\n${failureReason ?? ''}`.trim(), { failed: !!failureReason });
  });
}
