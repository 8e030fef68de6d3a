import { Eraser } from 'lucide-react';
import { api } from '../api/client';
import type { Item } from '../api/items';
import { may } from '../shell/session';
import { Button } from '../ui/Button';
import { confirm } from '../ui/Dialog';
import { count } from '../ui/format';
import { Table } from '../ui/Table';
import { Loaded } from '../ui/Text';
import { refreshData, useData, type OnNode } from './api';
import { Value } from './Attributes';
import { Gaps, nodeColumn, Refresh, WithData } from './parts';

interface StateMap {
  totalEntryCount: number;
  state?: ({ key: string; value: string } & OnNode)[];
}

function Entries({ id }: { id: string }) {
  const query = useData<{ componentState: { localState?: StateMap; clusterState?: StateMap; errors?: string[] } }>(
    `/processors/${id}/state`,
  );
  return (
    <Loaded query={query}>
      {({ componentState: { localState, clusterState, errors } }) => {
        const rows = [...(clusterState?.state ?? []), ...(localState?.state ?? [])];
        const total = (clusterState?.totalEntryCount ?? 0) + (localState?.totalEntryCount ?? 0);
        return (
          <div className="listing stack tight">
            <Gaps of={errors} />
            <Table
              label="State"
              rows={rows}
              rowKey={(_, i) => i}
              empty="It remembers nothing."
              columns={[
                {
                  title: 'Key and value',
                  cell: ({ key, value }) => (
                    <>
                      <strong className="anywhere">{key}</strong>
                      <Value text={value} />
                    </>
                  ),
                },
                ...nodeColumn(rows),
              ]}
            />
            {total > rows.length && <p className="muted">{`The first ${rows.length} of ${count(total)}.`}</p>}
          </div>
        );
      }}
    </Loaded>
  );
}

export function StateTab({ item: { id } }: { item: Item }) {
  const text = 'A source then takes again what it has already taken, and a destination forgets what a crash left half delivered.';
  const clear = () => api.post(`/processors/${id}/state/clear-requests`, {}).then(refreshData);
  return (
    <>
      <div className="row">
        <span className="muted grow">What it remembers between runs</span>
        {may('readData') && <Refresh />}
        {may('operate') && (
          <Button icon={Eraser} onClick={() => confirm('Clear the state?', text, 'Clear', clear)}>
            Clear…
          </Button>
        )}
      </div>
      <WithData what="a processor's state">
        <Entries id={id} />
      </WithData>
    </>
  );
}
