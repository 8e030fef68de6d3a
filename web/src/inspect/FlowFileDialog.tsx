import { GitFork, RotateCcw, Trash2 } from 'lucide-react';
import { useState } from 'react';
import { may } from '../shell/session';
import { Button } from '../ui/Button';
import { Dialog, useCloseDialog } from '../ui/Dialog';
import { bytes } from '../ui/format';
import { Tabs } from '../ui/Panel';
import { Loaded, Notice } from '../ui/Text';
import { attempt } from '../ui/toast';
import { onNode, queuedContent, useData, type Queued } from './api';
import { Attributes } from './Attributes';
import { Content } from './Content';
import { duration, showLineage } from './parts';
import { drop, retry } from './queueActions';

const tabs = ['Content', 'Attributes'] as const;

export function FlowFileDialog({ queueId, file, canRetry }: { queueId: string; file: Queued; canRetry?: boolean }) {
  const [tab, setTab] = useState<(typeof tabs)[number]>('Content');
  const close = useCloseDialog();
  const query = useData<{ flowFile: { attributes: Record<string, string> } }>(
    onNode(`/flowfile-queues/${queueId}/flowfiles/${file.uuid}`, file),
  );
  const facts = [
    bytes(file.size),
    `queued ${duration(file.queuedDuration)} ago`,
    file.clusterNodeAddress && `on ${file.clusterNodeAddress}`,
  ];
  function lineage() {
    close();
    showLineage(file.uuid, file);
  }
  return (
    <Dialog title={file.filename || file.uuid} wide>
      <div className="row">
        <span className="muted grow">{facts.filter(Boolean).join(' · ')}</span>
        <Button icon={GitFork} onClick={lineage}>
          Lineage
        </Button>
        {may('operate') && canRetry && (
          <Button icon={RotateCcw} onClick={() => attempt(() => retry(queueId, file).then(close))}>
            Retry
          </Button>
        )}
        {may('operate') && (
          <Button icon={Trash2} onClick={() => drop(queueId, file, close)}>
            Drop…
          </Button>
        )}
      </div>
      {file.errorMessage && <Notice tone="bad">{file.errorMessage}</Notice>}
      <Tabs tabs={tabs} current={tab} onChange={setTab} />
      <Loaded query={query}>
        {({ flowFile }) =>
          tab === 'Content' ? (
            <Content content={queuedContent(queueId, file)} />
          ) : (
            <Attributes of={Object.entries(flowFile.attributes).map(([name, value]) => ({ name, value }))} />
          )
        }
      </Loaded>
    </Dialog>
  );
}
