import { useState, type PointerEvent } from 'react';
import { useGet } from '../api/client';
import { pathOf, type Item } from '../api/items';
import { bytes, count } from '../ui/format';
import { Loaded } from '../ui/Text';
import { Choice, duration } from './parts';
import './charts.css';

interface Measure {
  field: string;
  label: string;
  description: string;
  formatter: string;
}

interface History {
  fieldDescriptors: Measure[];
  aggregateSnapshots: { timestamp: string; statusMetrics: Record<string, number> }[];
}

type Point = History['aggregateSnapshots'][number] & { x: number };

const spans = { '1 hour': 1, '6 hours': 6, '24 hours': 24 };
const formats: Record<string, (n: number) => string> = { DATA_SIZE: bytes, DURATION: duration };
const clock = (point?: Point) => point && new Date(point.timestamp).toLocaleTimeString('sv');

interface ChartProps {
  measure: Measure;
  points: Point[];
  at?: Point;
  onPoint: (x?: number) => void;
}

function Chart({ measure, points, at, onPoint }: ChartProps) {
  const format = formats[measure.formatter] ?? count;
  const valueOf = (point?: Point) => point?.statusMetrics[measure.field] ?? 0;
  const peak = Math.max(0, ...points.map(valueOf));
  const y = (point?: Point) => 100 - (92 * valueOf(point)) / (peak || 1);
  const line = points.map((point) => `${point.x},${y(point)}`).join(' ');
  function follow(e: PointerEvent) {
    const { left, width } = e.currentTarget.getBoundingClientRect();
    onPoint((100 * (e.clientX - left)) / width);
  }
  return (
    <figure className={`chart ${measure.field === 'failedCount' && peak ? 'failing' : ''}`} aria-label={measure.label}>
      <figcaption className="row" title={measure.description}>
        <span className="cut grow">{measure.label}</span>
        <small className="muted">peak {format(peak)}</small>
        <b>{format(valueOf(at))}</b>
      </figcaption>
      <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden onPointerMove={follow} onPointerLeave={() => onPoint()}>
        <polygon points={`${points[0]?.x ?? 0},100 ${line} 100,100`} />
        <polyline points={line} />
        <path className="dot" d={`M${at?.x ?? 100} ${y(at)}h0`} />
      </svg>
    </figure>
  );
}

function Charts({ history }: { history: History }) {
  const [span, setSpan] = useState<keyof typeof spans>('1 hour');
  const [pointed, setPointed] = useState<number>();
  const all = history.aggregateSnapshots.map((snapshot) => ({ ...snapshot, time: Date.parse(snapshot.timestamp) }));
  const end = all.at(-1)?.time ?? 0;
  const recent = all.filter(({ time }) => end - time <= spans[span] * 3_600_000);
  const length = end - (recent[0]?.time ?? 0) || 1;
  const points = recent.map((point) => ({ ...point, x: 100 - (100 * (end - point.time)) / length }));
  const [at] = points.toSorted((a, b) => Math.abs(a.x - (pointed ?? 100)) - Math.abs(b.x - (pointed ?? 100)));
  return (
    <>
      <div className="row">
        <Choice label="Period" of={Object.keys(spans) as (keyof typeof spans)[]} value={span} onChange={setSpan} />
        <span className="row end grow muted unbroken">
          {pointed === undefined ? `${clock(points[0])} until now` : `at ${clock(at)}`}
        </span>
      </div>
      {history.fieldDescriptors.map((measure) => (
        <Chart key={measure.field} measure={measure} points={points} at={at} onPoint={setPointed} />
      ))}
    </>
  );
}

export function ChartsTab({ item }: { item: Item }) {
  const query = useGet<{ statusHistory: History }>(`/flow${pathOf(item)}/status/history`, { refetchInterval: 5000 });
  return <Loaded query={query}>{({ statusHistory }) => <Charts history={statusHistory} />}</Loaded>;
}
