import { useLive } from '../api/live';
import type { Bulletin } from '../api/types';
import { Dialog, useCloseDialog } from '../ui/Dialog';
import { Table } from '../ui/Table';
import { Badge } from '../ui/Text';
import { go } from './route';

export function Bulletins() {
  const bulletins = useLive((live) => live.bulletins);
  const close = useCloseDialog();
  function visit({ groupId, sourceId }: Bulletin) {
    close();
    if (groupId) go({ group: groupId, item: sourceId });
  }
  return (
    <Dialog title="Bulletins" wide>
      <Table
        label="Bulletins"
        rows={bulletins.toReversed()}
        rowKey={(b) => b.id}
        onOpen={visit}
        empty="No warnings or errors in the last five minutes."
        columns={[
          { title: 'Time', cell: (b) => new Date(b.timestampIso).toLocaleTimeString('sv') },
          {
            title: 'Level',
            cell: (b) => (
              <Badge tone={b.level === 'ERROR' ? 'bad' : b.level === 'INFO' ? undefined : 'warn'}>{b.level.toLowerCase()}</Badge>
            ),
          },
          { title: 'Source', cell: (b) => <strong>{b.sourceName}</strong> },
          { title: 'Message', cell: (b) => <span className="anywhere">{b.message}</span> },
        ]}
      />
    </Dialog>
  );
}
