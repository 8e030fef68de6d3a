import { keepPreviousData } from '@tanstack/react-query';
import { ChevronLeft, ChevronRight, X } from 'lucide-react';
import { useState } from 'react';
import { go, useRoute } from '../shell/route';
import { may } from '../shell/session';
import { Button, IconButton } from '../ui/Button';
import { count, dateTime } from '../ui/format';
import { Table } from '../ui/Table';
import { Loaded } from '../ui/Text';
import { useData } from './api';
import { Change } from './Attributes';
import { Choice, Page, Refresh } from './parts';

interface Action {
  id: number;
  time: string;
  userIdentity: string;
  address?: string;
  sourceName: string;
  sourceType: string;
  operation: string;
  actionDetails?: { name: string; previousValue?: string; value?: string };
}

const kinds = { Changes: 'change', Requests: 'request', Logins: 'login' };
const pageSize = 100;

function Actions({ kind, sourceId }: { kind: string; sourceId?: string }) {
  const [offset, setOffset] = useState(0);
  const search = new URLSearchParams({ kind, offset: `${offset}`, count: `${pageSize}`, ...(sourceId && { sourceId }) });
  const query = useData<{ history: { total: number; actions: { action: Action }[] } }>(`/flow/history?${search.toString()}`, {
    placeholderData: keepPreviousData,
  });
  return (
    <Loaded query={query}>
      {({ history: { total, actions } }) => (
        <>
          <Table
            label="Audit trail"
            rows={actions.map(({ action }) => action)}
            rowKey={(a) => a.id}
            empty="Nothing has been recorded."
            columns={[
              { title: 'Time', cell: (a) => <span className="unbroken">{dateTime(a.time)}</span> },
              { title: 'User', cell: (a) => <strong>{a.userIdentity}</strong> },
              { title: 'Operation', cell: (a) => a.operation },
              {
                title: 'Subject',
                cell: (a) => (
                  <span className="anywhere">
                    {a.sourceName} {kind === 'change' && <span className="muted">{a.sourceType}</span>}
                  </span>
                ),
              },
              {
                title: 'Details',
                cell: ({ actionDetails: d, address }) =>
                  d ? (
                    <div className="anywhere">
                      {d.name}
                      <Change before={d.previousValue} after={d.value} />
                    </div>
                  ) : (
                    address && <span className="muted">from {address}</span>
                  ),
              },
            ]}
          />
          {total > pageSize && (
            <div className="row more">
              <IconButton icon={ChevronLeft} label="Newer" disabled={!offset} onClick={() => setOffset(offset - pageSize)} />
              <span className="muted">{`${count(offset + 1)}–${count(offset + actions.length)} of ${count(total)}`}</span>
              <IconButton
                icon={ChevronRight}
                label="Older"
                disabled={offset + pageSize >= total}
                onClick={() => setOffset(offset + pageSize)}
              />
            </div>
          )}
        </>
      )}
    </Loaded>
  );
}

export function Audit() {
  const { component, componentName } = useRoute();
  const [chosen, setKind] = useState<keyof typeof kinds>('Changes');
  const kind = component ? 'Changes' : chosen;
  const tools = (
    <>
      {component ? (
        <Button aria-pressed title="Show all changes" onClick={() => go({ view: 'Audit' })}>
          Only {componentName}
          <X aria-hidden />
        </Button>
      ) : (
        may('edit') && <Choice label="Kind" of={Object.keys(kinds) as (keyof typeof kinds)[]} value={kind} onChange={setKind} />
      )}
      <Refresh />
    </>
  );
  return (
    <Page title="Audit trail" tools={tools}>
      <div className="page-body stack flush audit">
        <Actions key={`${kind}/${component}`} kind={kinds[kind]} sourceId={component} />
      </div>
    </Page>
  );
}
