import { BaseEdge, EdgeLabelRenderer, type EdgeProps } from '@xyflow/react';
import { memo } from 'react';
import { nameOf } from '../api/items';
import { useStatus } from '../api/live';
import { BalanceMark } from '../cluster/settings';
import { bytes, count, shortCount } from '../ui/format';
import { captionOf, type ItemEdge } from './boardState';
import { useFar } from './nodes';

const tones = ['idle', 'flowing', 'full', 'chosen'] as const;

function QueueEdge({ id, data, selected }: EdgeProps<ItemEdge>) {
  const status = useStatus(id);
  const far = useFar();
  if (!data?.drawing) return null;
  const { item, link, drawing } = data;
  const {
    flowFilesQueued: queued = 0,
    bytesQueued = 0,
    backPressure: full,
    percentUseCount = 0,
    percentUseBytes = 0,
  } = status ?? {};
  const fill = Math.min(100, Math.max(percentUseCount, percentUseBytes));
  const tone = selected ? 'chosen' : full ? 'full' : status?.rate?.flowFilesIn || status?.rate?.flowFilesOut ? 'flowing' : 'idle';
  if (far) return <path d={drawing.path} className={`wire far ${tone}`} />;
  const caption = captionOf(item);
  return (
    <>
      <BaseEdge path={drawing.path} className={`wire ${tone}`} markerEnd={`url(#arrow-${tone})`} />
      <EdgeLabelRenderer>
        <div
          className={`queue nopan ${selected ? 'chosen' : ''} ${full ? 'full' : queued ? 'holding' : ''}`}
          role="group"
          aria-label={`Queue ${nameOf(item)}`}
          title={`${caption}\n${count(queued)} queued, ${fill}% of the back pressure limit`.trim()}
          style={{
            maxWidth: link.labelWidth,
            transform: `translate(-50%, -50%) translate(${drawing.label.x}px, ${drawing.label.y}px)`,
          }}
        >
          {caption && (
            <div className="cut">
              <BalanceMark item={item} />
              {caption}
            </div>
          )}
          {(queued > 0 || !caption) && (
            <div className="cut queue-count">
              {!caption && <BalanceMark item={item} />}
              {queued ? (
                <>
                  <b>{shortCount(queued)}</b> · {full ? 'full' : bytes(bytesQueued)}
                </>
              ) : (
                'empty'
              )}
            </div>
          )}
          {queued > 0 && <div className="queue-fill" style={{ width: `${Math.max(fill, 3)}%` }} />}
        </div>
      </EdgeLabelRenderer>
    </>
  );
}

export const edgeTypes = { queue: memo(QueueEdge) };

export function Arrowheads() {
  return (
    <svg className="arrowheads" aria-hidden>
      {tones.map((tone) => (
        <marker
          key={tone}
          id={`arrow-${tone}`}
          viewBox="0 0 10 10"
          refX={9}
          refY={5}
          markerWidth={10}
          markerHeight={10}
          markerUnits="userSpaceOnUse"
          orient="auto"
        >
          <path d="M0 0.5 10 5 0 9.5z" className={`wire ${tone}`} />
        </marker>
      ))}
    </svg>
  );
}
