import { Table } from '../ui/Table';
import { Badge } from '../ui/Text';
import type { Attribute } from './api';

const differs = (a: Attribute) => a.previousValue !== undefined && a.previousValue !== a.value;

/** Lists first those that a step changed, with what they were before. */
export function Attributes({ of }: { of: Attribute[] }) {
  return (
    <div className="pairs">
      <Table
        label="Attributes"
        rows={of.toSorted((a, b) => Number(differs(b)) - Number(differs(a)) || a.name.localeCompare(b.name))}
        rowKey={(a) => a.name}
        empty="There are no attributes."
        columns={[
          { title: 'Name', cell: (a) => a.name },
          {
            title: 'Value',
            cell: (a) => (differs(a) ? <Change before={a.previousValue} after={a.value} /> : <Value text={a.value ?? ''} />),
          },
          ...(of.some(differs) ? [{ title: 'Change', cell: (a: Attribute) => differs(a) && <Badge>{verb(a)}</Badge> }] : []),
        ]}
      />
    </div>
  );
}

const verb = (a: Attribute) => (a.value === null ? 'removed' : a.previousValue === null ? 'added' : 'changed');

export const Value = ({ text }: { text: string }) =>
  text ? <span className="value mono">{text}</span> : <i className="muted">empty</i>;

export function Change({ before, after }: { before?: string | null; after?: string | null }) {
  return (
    <div className="change">
      {before != null && (
        <del title="Before">
          <Value text={before} />
        </del>
      )}
      {after != null && (
        <ins title="After">
          <Value text={after} />
        </ins>
      )}
    </div>
  );
}
