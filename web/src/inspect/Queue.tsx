import { keepPreviousData } from '@tanstack/react-query';
import { Trash2 } from 'lucide-react';
import type { Item } from '../api/items';
import { useStatus } from '../api/live';
import { useSettled } from '../forms/draft';
import { may } from '../shell/session';
import { Button } from '../ui/Button';
import { openDialog } from '../ui/Dialog';
import { bytes, count } from '../ui/format';
import { Table } from '../ui/Table';
import { Badge, Loaded, Notice } from '../ui/Text';
import { listingPath, useData, type Listing } from './api';
import { FlowFileDialog } from './FlowFileDialog';
import { Clipped, duration, nodeColumn, Refresh, WithData } from './parts';
import { drop } from './queueActions';

/** Follows a count once it has come to rest, so that the rows of a busy queue hold still. */
export const useAtRest = (n = 0) => [n > 0, useSettled(n, 1500)];

export function FlowFiles({ queueId, asOf, canRetry }: { queueId: string; asOf: unknown; canRetry?: boolean }) {
  const query = useData<Listing>(listingPath(queueId), { body: {}, asOf, placeholderData: keepPreviousData });
  return (
    <Loaded query={query}>
      {({ listingRequest: { flowFileSummaries: files, queueSize, failureReason, waitingInKafka } }) => (
        <div className="stack tight listing">
          {failureReason && <Notice tone="bad">{failureReason}</Notice>}
          {!!waitingInKafka && <Notice>{count(waitingInKafka)} wait in Kafka, where they cannot be listed or dropped.</Notice>}
          <Table
            label="FlowFiles"
            rows={files}
            rowKey={(_, i) => i}
            empty={queueSize.objectCount ? 'All of them are being worked on, or on their way.' : 'The queue is empty.'}
            onOpen={(file) => openDialog(<FlowFileDialog queueId={queueId} file={file} canRetry={canRetry} />)}
            columns={[
              {
                title: 'Filename',
                cell: (file) => (
                  <div className="row">
                    <Clipped>{file.filename || file.uuid}</Clipped>
                    {file.penalized && <Badge tone="warn">penalized</Badge>}
                  </div>
                ),
              },
              ...nodeColumn(files),
              { title: 'Size', number: true, cell: (file) => bytes(file.size) },
              { title: 'Waiting', number: true, cell: (file) => duration(file.queuedDuration) },
            ]}
          />
          {files.length > 0 && queueSize.objectCount > files.length && (
            <p className="muted">
              The first {files.length} of {count(queueSize.objectCount)}.
            </p>
          )}
        </div>
      )}
    </Loaded>
  );
}

export function QueueTab({ item }: { item: Item }) {
  const queued = useStatus(item.id)?.flowFilesQueued;
  const asOf = useAtRest(queued);
  return (
    <>
      <div className="row end">
        {may('readData') && <span className="muted grow">Next in line first</span>}
        {may('readData') && <Refresh />}
        {may('operate') && (
          <Button icon={Trash2} disabled={!queued} onClick={() => drop(item.id)}>
            Empty…
          </Button>
        )}
      </div>
      <WithData what="the FlowFiles of a queue">
        <FlowFiles queueId={item.id} asOf={asOf} />
      </WithData>
    </>
  );
}
