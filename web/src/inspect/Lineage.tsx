import {
  Background,
  Handle,
  MarkerType,
  Panel,
  Position,
  ReactFlow,
  useReactFlow,
  type Node,
  type NodeProps,
} from '@xyflow/react';
import { File, Maximize, Minus, Plus } from 'lucide-react';
import { createContext, use, useEffect, useEffectEvent, useMemo, useState, type CSSProperties } from 'react';
import { api } from '../api/client';
import { go, useRoute } from '../shell/route';
import { IconButton } from '../ui/Button';
import { plural } from '../ui/format';
import { Empty, Loaded } from '../ui/Text';
import { attempt } from '../ui/toast';
import { useData } from './api';
import { EventPanel, EventType, showEvent, useShownEvent } from './EventPanel';
import { card, directions, familyOf, type Direction, type Expansion, type Graph, type Life, type LineageNode } from './family';
import { exactTime, Gaps, Page, Refresh } from './parts';
import './lineage.css';

type Reply = { lineage: { results: Graph } };
type LifeNode = Node<{ life: Life }, 'life'>;

const Shown = createContext<{ until: number; expand?: (file: LineageNode, direction: Direction) => void }>({ until: Infinity });

function More({ file, direction }: { file: LineageNode; direction: Direction }) {
  const { expand } = use(Shown);
  return (
    file[directions[direction]] !== undefined && (
      <button type="button" className="step link" onClick={() => expand?.(file, direction)}>
        Show more {direction.toLowerCase()}
      </button>
    )
  );
}

function LifeCard({ data: { life } }: NodeProps<LifeNode>) {
  const { file, steps } = life;
  const { until } = use(Shown);
  const isShown = useShownEvent();
  const route = useRoute();
  const uuid = file.flowFileUuid;
  const ahead = (order = 0) => (order > until ? 'ahead' : '');
  return (
    <div className={`life ${uuid === route.uuid ? 'traced' : ''} ${ahead(steps[0]?.order)}`}>
      <Handle type="target" position={Position.Left} isConnectable={false} />
      <button
        type="button"
        className="life-head row"
        title={`${file.filename ?? ''}\n${uuid}\nShow this FlowFile's lineage`.trim()}
        onClick={() => go({ ...route, uuid, home: file.clusterNodeId })}
      >
        <File aria-hidden />
        <strong className="cut grow">{file.filename ?? 'FlowFile'}</strong>
        <code className="muted">{uuid.slice(-6)}</code>
      </button>
      <More file={file} direction="PARENTS" />
      {steps.map((step) => (
        <button
          key={step.order}
          type="button"
          className={`step row ${ahead(step.order)}`}
          aria-current={isShown(step.eventId, step)}
          title={[step.componentName, step.relationship, exactTime(step.millis), step.clusterNodeAddress]
            .filter(Boolean)
            .join('\n')}
          onClick={() => showEvent(step.eventId, step)}
        >
          <EventType of={step} brief />
          <span className="cut grow">
            {step.componentName} {step.relationship && <span className="muted">→ {step.relationship}</span>}
          </span>
          {step.clusterNodeAddress && <small className="cut muted">{step.clusterNodeAddress}</small>}
        </button>
      ))}
      {file.moreEvents && <div className="step muted">It has more steps; search for its UUID.</div>}
      <More file={file} direction="CHILDREN" />
      <Handle type="source" position={Position.Right} isConnectable={false} />
    </div>
  );
}

const nodeTypes = { life: LifeCard };
const fitting = { padding: '24px', maxZoom: 1 } as const;
const [leastZoom, margin] = [0.7, 24];
const clamp = (n: number, least: number, most: number) => Math.min(Math.max(n, least), most);
const cardSizes = { '--head': `${card.head}px`, '--row': `${card.row}px` } as CSSProperties;

/** Shows the whole family, or if that would be too small to read, the part around one FlowFile. */
function Zoom({ focus, size }: { focus: string; size: number }) {
  const flow = useReactFlow();
  const beside = useRoute((route) => !!route.event);
  const frame = useEffectEvent(() => {
    const room = document.querySelector('.family')?.getBoundingClientRect() ?? new DOMRect();
    const all = flow.getNodesBounds(flow.getNodes());
    const one = flow.getNodesBounds([focus]);
    const zoom = clamp(Math.min((room.width - 2 * margin) / all.width, (room.height - 2 * margin) / all.height), leastZoom, 1);
    const middle = (start: 'x' | 'y', length: 'width' | 'height') => {
      const reach = Math.min((room[length] / 2 - margin) / zoom, all[length] / 2);
      return clamp(one[start] + one[length] / 2, all[start] + reach, all[start] + all[length] - reach);
    };
    void flow.setCenter(middle('x', 'width'), middle('y', 'height'), { zoom });
  });
  useEffect(() => {
    const timer = setTimeout(frame, 60);
    return () => clearTimeout(timer);
  }, [beside, size]);
  return (
    <Panel position="bottom-left" className="row zoom">
      <IconButton icon={Minus} label="Zoom out" onClick={() => void flow.zoomOut()} />
      <IconButton icon={Plus} label="Zoom in" onClick={() => void flow.zoomIn()} />
      <IconButton icon={Maximize} label="Fit to view" onClick={() => void flow.fitView(fitting)} />
    </Panel>
  );
}

function Family({ graph, uuid }: { graph: Graph; uuid: string }) {
  const [expansions, setExpansions] = useState<Expansion[]>([]);
  const [until, setUntil] = useState(Infinity);
  const isShown = useShownEvent();
  const { steps, links, places } = useMemo(() => familyOf(graph, expansions), [graph, expansions]);
  const nodes = useMemo(
    () => places.map(({ life, ...box }): LifeNode => ({ id: life.file.flowFileUuid, type: 'life', data: { life }, ...box })),
    [places],
  );
  const births = new Map(places.map(({ life }) => [life.file.flowFileUuid, life.steps[0]?.order ?? 0]));
  // The curves of a wide fan would run together into a band.
  const fans = Map.groupBy(
    links.flatMap(({ source, target }) => [`from ${source}`, `to ${target}`]),
    (end) => end,
  );
  const isWide = (end: string) => (fans.get(end)?.length ?? 0) > 8;
  const edges = links.map((link) => ({
    ...link,
    id: link.source + link.target,
    type: isWide(`from ${link.source}`) || isWide(`to ${link.target}`) ? 'smoothstep' : 'default',
    className: (births.get(link.target) ?? 0) > until ? 'ahead' : '',
    markerEnd: { type: MarkerType.ArrowClosed, color: 'var(--edge)' },
  }));
  const expand = (file: LineageNode, direction: Direction) =>
    attempt(async () => {
      const { flowFileUuid: uuid, clusterNodeId } = file;
      const request = { lineageRequestType: direction, uuid, after: file[directions[direction]], clusterNodeId };
      const { lineage } = await api.post<Reply>('/provenance/lineage', { lineage: { request } });
      setExpansions((earlier) => [...earlier, { uuid, direction, graph: lineage.results }]);
    });
  const now = steps[Math.min(until, steps.length - 1)];
  if (!now) return <Empty>No event of this FlowFile is kept any more.</Empty>;
  const focus = steps.find((step) => isShown(step.eventId, step))?.flowFileUuid ?? expansions.at(-1)?.uuid ?? uuid;
  return (
    <Shown value={{ until, expand }}>
      <Gaps of={graph.errors} />
      <div className="row timeline">
        <span className="unbroken">{exactTime(now.millis)}</span>
        <input
          className="grow"
          type="range"
          aria-label="Time"
          aria-valuetext={`${now.eventType} in ${now.componentName}`}
          min={0}
          max={steps.length - 1}
          value={now.order}
          onChange={(e) => setUntil(e.target.value === e.target.max ? Infinity : Number(e.target.value))}
        />
        <span className="muted unbroken">
          {now.order + 1} of {plural(steps.length, 'step')}
        </span>
      </div>
      <div className="family" style={cardSizes}>
        <ReactFlow
          aria-label="Lineage graph"
          nodes={nodes}
          edges={edges}
          nodeTypes={nodeTypes}
          fitView
          fitViewOptions={fitting}
          minZoom={0.05}
          nodesDraggable={false}
          nodesFocusable={false}
          edgesFocusable={false}
          elementsSelectable={false}
          zoomOnDoubleClick={false}
        >
          <Background gap={24} size={1.5} />
          <Zoom focus={focus} size={nodes.length} />
        </ReactFlow>
      </div>
    </Shown>
  );
}

export function Lineage() {
  const { uuid = '', home } = useRoute();
  const body = { lineage: { request: { lineageRequestType: 'FLOWFILE', uuid, clusterNodeId: home } } };
  const query = useData<Reply>('/provenance/lineage', { body });
  const tools = (
    <>
      <code className="muted cut">{uuid}</code>
      <Refresh />
    </>
  );
  return (
    <>
      <Page title="Lineage" tools={tools}>
        <Loaded query={query}>{({ lineage }) => <Family key={uuid} graph={lineage.results} uuid={uuid} />}</Loaded>
      </Page>
      <EventPanel />
    </>
  );
}
