import type { Records } from './api';

const numeric = /^(U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|FLOAT|DOUBLE|DECIMAL\(.*\))$/i;

/** Records with the type of each column. Unlike a Table, it shows its columns when it has no rows. */
export function RecordTable({ label, records: { columns, rows } }: { label: string; records: Records }) {
  const classes = columns.map(({ type }) => (numeric.test(type) ? 'number' : undefined));
  return (
    <div className="records" tabIndex={0}>
      <table className="table" aria-label={label}>
        <thead>
          <tr>
            {columns.map(({ name, type }, i) => (
              <th key={i} className={classes[i]} title={`${name} ${type}`}>
                <b className="cut">{name}</b>
                <small className="cut">{type}</small>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, r) => (
            <tr key={r}>
              {row.map((cell, i) => (
                <td key={i} className={classes[i]} title={cell ?? undefined}>
                  {cell ?? <i className="muted">null</i>}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
