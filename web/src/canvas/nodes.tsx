import { Handle, NodeResizer, Position, useViewportStore, type NodeProps } from '@xyflow/react';
import { ArrowDown, Boxes, Funnel, LogIn, LogOut, MessageSquareText, MessageSquareWarning, Pencil } from 'lucide-react';
import { memo, type CSSProperties, type ReactNode } from 'react';
import { nameOf, problemsOf, type Item } from '../api/items';
import { useLive, useStatus } from '../api/live';
import type { Status } from '../api/types';
import { PrimaryMark } from '../cluster/settings';
import { change } from '../edit/edits';
import { fieldsOf } from '../edit/fields';
import { useDrafts } from '../forms/draft';
import { may } from '../shell/session';
import { rate, shortCount } from '../ui/format';
import { Badge } from '../ui/Text';
import { attempt } from '../ui/toast';
import { VersionBadge } from '../versions/VersionMark';
import type { ItemNode } from './boardState';
import { StateCounts, StateMark, stateOf } from './StateMark';
import { TypeIcon } from './TypeIcon';

/** From afar only names can be read, and leaving out the rest keeps a large flow quick. */
export const useFar = () => useViewportStore((view) => view.transform[2] < 0.35);

/** Only the hue of a colour is kept, so that NiFi's pale ones show, and text is legible on any, in both themes. */
function tint(item: Item) {
  const colour = item.component.style?.['background-color'] ?? '';
  return /^#[\da-f]{3,8}$/i.test(colour)
    ? ({ '--tint': `oklch(from ${colour} 0.66 min(c * 3, 0.17) h)` } as CSSProperties)
    : undefined;
}

function Frame({ item, shape, children }: { item: Item; shape: string; children: ReactNode }) {
  const far = useFar();
  const named = useViewportStore((view) => view.transform[2] > 0.18) && item.kind !== 'funnel';
  const canLeave = item.kind !== 'output' && may('edit') && !far;
  return (
    <div className={`box ${shape} ${far ? 'far' : ''}`} data-state={stateOf(item)} style={tint(item)}>
      {far ? named && <span className="cut">{nameOf(item)}</span> : children}
      <Handle
        type="source"
        position={Position.Bottom}
        className={canLeave ? 'outlet' : 'no-outlet'}
        isConnectableStart={canLeave}
        title="Drag to connect"
      >
        {canLeave && <ArrowDown aria-hidden />}
      </Handle>
    </div>
  );
}

function Heading({ item, icon, children }: { item: Item; icon: ReactNode; children: ReactNode }) {
  const bulletin = useLive((live) => live.latest[item.id]);
  const unapplied = useDrafts((drafts) => !!drafts[item.id]);
  const comment = item.kind === 'processor' ? (fieldsOf(item)['config.comments'] as string | undefined) : item.component.comments;
  return (
    <div className="row box-head">
      {icon}
      <div className="grow">
        <div className="row">
          <strong className="cut grow" title={nameOf(item)}>
            {nameOf(item)}
          </strong>
          {unapplied && (
            <span className="warn mark" title="Its form has changes that are not applied yet">
              <Pencil aria-label="Not applied" />
            </span>
          )}
          {comment && (
            <span className="muted mark" title={comment}>
              <MessageSquareText aria-label="Comment" />
            </span>
          )}
          {bulletin && (
            <span className={`mark ${bulletin.level === 'ERROR' ? 'bad' : 'warn'}`} title={bulletin.message}>
              <MessageSquareWarning aria-label="Bulletin" />
            </span>
          )}
        </div>
        <div className="row box-type">{children}</div>
      </div>
    </div>
  );
}

function Figure({ name, value = 0 }: { name: string; value?: number }) {
  return (
    <span>
      {name} <b>{shortCount(value)}</b>
    </span>
  );
}

function Activity({ status }: { status?: Status }) {
  const speed = Math.max(status?.rate?.flowFilesIn ?? 0, status?.rate?.flowFilesOut ?? 0);
  if (status?.waiting?.reason === 'OUTAGE')
    return (
      <Badge tone="bad" title={status.waiting.detail}>
        Outage
      </Badge>
    );
  if (status?.flowFilesParked) return <Badge tone="bad">{shortCount(status.flowFilesParked)} parked</Badge>;
  if (status?.waiting)
    return (
      <Badge tone="warn" title={status.waiting.detail}>
        Held back
      </Badge>
    );
  if (speed > 0) return <b className="good">{rate(speed)}</b>;
  return !!status?.activeThreadCount && <b className="good">Working</b>;
}

function Figures({ item }: { item: Item }) {
  const status = useStatus(item.id);
  const [problem] = problemsOf(item);
  if (problem && stateOf(item) === 'INVALID')
    return (
      <div className="row box-foot warn" title={problemsOf(item).join('\n')}>
        <span className="cut">{problem}</span>
      </div>
    );
  return (
    <div className="row box-foot" title="FlowFiles in and out in the last five minutes">
      {item.kind === 'group' ? (
        <Figure name="Queued" value={status?.flowFilesQueued} />
      ) : (
        <Figure name="In" value={status?.flowFilesIn} />
      )}
      <Figure name="Out" value={status?.flowFilesOut} />
      <span className="grow" />
      <Activity status={status} />
    </div>
  );
}

function ProcessorBox({ data: { item } }: NodeProps<ItemNode<'processor'>>) {
  const type = item.component.typeName;
  return (
    <Frame item={item} shape="card">
      <Heading item={item} icon={<TypeIcon type={type} />}>
        <span className="cut grow">{type}</span>
        <PrimaryMark item={item} />
        <StateMark item={item} />
      </Heading>
      <Figures item={item} />
    </Frame>
  );
}

function GroupBox({ data: { item } }: NodeProps<ItemNode<'group'>>) {
  const status = useStatus(item.id);
  return (
    <Frame item={item} shape="card stacked">
      <Heading
        item={item}
        icon={
          <span className="type-icon">
            <Boxes aria-hidden />
          </span>
        }
      >
        <span className="cut grow">Group</span>
        <VersionBadge of={item.component.versionControlInformation} brief />
        <StateCounts of={status} />
      </Heading>
      <Figures item={item} />
    </Frame>
  );
}

function PortBox({ data: { item } }: NodeProps<ItemNode<'input' | 'output'>>) {
  return (
    <Frame item={item} shape="pill row">
      {item.kind === 'input' ? <LogIn aria-hidden /> : <LogOut aria-hidden />}
      <strong className="cut grow" title={nameOf(item)}>
        {nameOf(item)}
      </strong>
      <StateMark item={item} brief />
    </Frame>
  );
}

function FunnelBox({ data: { item } }: NodeProps<ItemNode<'funnel'>>) {
  return (
    <Frame item={item} shape="pill round row">
      <Funnel aria-hidden />
    </Frame>
  );
}

function LabelBox({ data: { item }, selected }: NodeProps<ItemNode<'label'>>) {
  return (
    <>
      <div className="note" style={tint(item)}>
        {item.component.label}
      </div>
      <NodeResizer
        isVisible={selected && may('edit')}
        minWidth={64}
        minHeight={32}
        onResizeEnd={(_, { x, y, width, height }) =>
          attempt(() => change(item, fieldsOf(item), { width, height, position: { x, y } }))
        }
      />
    </>
  );
}

// The place is the wrapper's business, so a box is drawn again only for other data.
const steady = <P extends NodeProps>(Box: (props: P) => ReactNode) =>
  memo(Box, (a, b) => a.data === b.data && a.selected === b.selected);

export const nodeTypes = {
  processor: steady(ProcessorBox),
  subflow: steady(GroupBox),
  port: steady(PortBox),
  funnel: steady(FunnelBox),
  label: steady(LabelBox),
};
