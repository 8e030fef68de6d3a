import type { Completion } from '@codemirror/autocomplete';
import { sql } from '@codemirror/lang-sql';
import type { Column } from '../inspect/api';

const reserved =
  /^(all|and|as|by|case|column|default|desc|end|from|group|in|limit|not|on|or|order|select|table|to|user|when|where)$/i;

const quoted = (name: string) => (/^[a-z_]\w*$/i.test(name) && !reserved.test(name) ? name : `"${name.replaceAll('"', '""')}"`);

/** Highlights SQL, and completes these tables and their columns. Those of FLOWFILE need no table before them. */
export function sqlSupport(tables: { name: string; columns: Column[] }[]) {
  const offer = ({ name, type }: Column): Completion => ({ label: name, detail: type, apply: quoted(name), boost: 2 });
  const schema = Object.fromEntries(
    tables.map(({ name, columns }) => [name, { self: offer({ name, type: 'table' }), children: columns.map(offer) }]),
  );
  return sql({ schema, defaultTable: 'FLOWFILE' });
}
