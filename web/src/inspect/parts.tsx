import { RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { go } from '../shell/route';
import { may } from '../shell/session';
import { IconButton } from '../ui/Button';
import type { Column } from '../ui/Table';
import { Notice } from '../ui/Text';
import { refreshData, type OnNode, type Origin } from './api';

/** Shows its children to a user who may read data, and to any other why not. */
export function WithData({ what, children }: { what: string; children?: ReactNode }) {
  if (may('readData')) return children;
  return (
    <Notice>
      Seeing {what} needs the right to read data, which your account lacks. An admin can grant it with{' '}
      <code>penstock users set NAME --read-data</code>.
    </Notice>
  );
}

/** A view in place of the canvas. */
export function Page({ title, tools, children }: { title: string; tools?: ReactNode; children: ReactNode }) {
  return (
    <main className="page" aria-label={title}>
      <header className="row">
        <h1 className="cut">{title}</h1>
        <div className="row end grow">{tools}</div>
      </header>
      {children}
    </main>
  );
}

export const Refresh = () => <IconButton icon={RefreshCw} label="Refresh" onClick={() => void refreshData()} />;

/** Named values, without those that are absent. */
export function Facts({ of }: { of: Record<string, ReactNode> }) {
  return (
    <dl className="facts">
      {Object.entries(of).map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

/** A row of buttons of which one is pressed. */
export function Choice<T extends string>(props: { label: string; of: readonly T[]; value: T; onChange: (value: T) => void }) {
  return (
    <div className="choice" role="group" aria-label={props.label}>
      {props.of.map((name) => (
        <button key={name} type="button" aria-pressed={name === props.value} onClick={() => props.onChange(name)}>
          {name}
        </button>
      ))}
    </div>
  );
}

export function ComponentLink({ of }: { of: Origin }) {
  if (!of.groupId) return <span title="It is no longer in the flow">{of.componentName}</span>;
  return (
    <button
      type="button"
      className="link"
      title="Show on the canvas"
      onClick={() => go({ group: of.groupId, item: of.componentId })}
    >
      {of.componentName}
    </button>
  );
}

export function Clipped({ children }: { children?: string }) {
  return (
    <div className="cut clipped" title={children}>
      {children}
    </div>
  );
}

export function nodeColumn<Row extends OnNode>(rows: Row[]): Column<Row>[] {
  return rows.some((row) => row.clusterNodeId)
    ? [
        {
          title: 'Node',
          cell: (row) => (
            <div className="cut node-name" title={row.clusterNodeAddress}>
              {row.clusterNodeAddress}
            </div>
          ),
        },
      ]
    : [];
}

export const showLineage = (uuid: string, { clusterNodeId }: OnNode, event?: number) =>
  go({ view: 'Lineage', uuid, home: clusterNodeId, node: clusterNodeId, event: event?.toString() });

const units = [
  [86_400_000, 'd'],
  [3_600_000, 'h'],
  [60_000, 'min'],
  [1000, 's'],
] as const;

export function duration(millis: number) {
  const [size, unit] = units.find(([size]) => millis >= size) ?? [1, 'ms'];
  return `${Number((millis / size).toFixed(millis < 10 * size ? 1 : 0))} ${unit}`;
}

export const exactTime = (at: string | number) =>
  `${new Date(at).toLocaleString('sv')}.${String(new Date(at).getMilliseconds()).padStart(3, '0')}`;

/** Why an answer is only partial, such as a node that is silent. */
export function Gaps({ of }: { of?: string[] }) {
  return !!of?.length && <Notice tone="warn">{of.join('; ')}</Notice>;
}
