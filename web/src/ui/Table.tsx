import type { ReactNode } from 'react';
import { stepFocus } from './keys';
import { Empty } from './Text';

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ReactNode;
  number?: boolean;
}

interface Props<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  rowKey: (row: Row, index: number) => string | number;
  /** Said in place of a table with no rows. */
  empty: string;
  onOpen?: (row: Row) => void;
  isCurrent?: (row: Row) => boolean;
}

export function Table<Row>({ label, columns, rows, rowKey, empty, onOpen, isCurrent }: Props<Row>) {
  if (!rows.length) return <Empty>{empty}</Empty>;
  return (
    <table className="table" aria-label={label}>
      <thead>
        <tr>
          {columns.map((c, i) => (
            <th key={i} className={c.number ? 'number' : undefined}>
              {c.title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody onKeyDown={onOpen && ((e) => stepFocus(e, 'tr'))}>
        {rows.map((row, index) => (
          <tr
            key={rowKey(row, index)}
            aria-current={isCurrent?.(row)}
            tabIndex={onOpen && 0}
            onClick={(e) => {
              if (!(e.target as Element).closest('button, a, input')) onOpen?.(row);
            }}
            onKeyDown={(e) => {
              if (e.key === 'Enter' && e.target === e.currentTarget) {
                e.preventDefault();
                onOpen?.(row);
              }
            }}
          >
            {columns.map((c, i) => (
              <td key={i} className={c.number ? 'number' : undefined}>
                {c.cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
