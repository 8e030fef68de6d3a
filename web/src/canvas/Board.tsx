import {
  Background,
  ConnectionMode,
  MiniMap,
  Panel,
  ReactFlow,
  SelectionMode,
  type NodeChangeset,
  type OnConnectEnd,
  type Viewport,
} from '@xyflow/react';
import { Maximize, Minus, Plus } from 'lucide-react';
import { useState, type DragEvent, type MouseEvent as ReactMouseEvent, type ReactNode } from 'react';
import { go, useRoute } from '../shell/route';
import { may } from '../shell/session';
import { IconButton } from '../ui/Button';
import { openDialog } from '../ui/Dialog';
import { attempt } from '../ui/toast';
import { addBox, beginMove, endMove, type Addition } from './actions';
import { changeEdges, changeNodes, itemsOn, select, useBoard, type ItemEdge, type ItemNode } from './boardState';
import { open, showCommands } from './commands';
import { accepts, ConnectDialog } from './ConnectDialog';
import { nodeTypes, useFar } from './nodes';
import { dragType } from './Palette';
import { Arrowheads, edgeTypes } from './QueueEdge';
import { stateOf } from './StateMark';
import { attach, fit, gridStep, minZoom, toFlow, viewOf, zoom } from './viewport';

type Part = ItemNode | ItemEdge;

/** Where each group was last looked at. */
const views = new Map<string, Viewport>();
const grid: [number, number] = [gridStep, gridStep];
const multiSelectKeys = ['Shift', 'Meta', 'Control'];
let dragging = false;

function onNodesChange(changes: NodeChangeset<ItemNode>) {
  // Resizing a label moves it too, and saves that itself.
  const moves = changes.getByType('dimensions').some((change) => change.resizing) ? [] : changes.getByType('position');
  if (moves.length) beginMove(moves.map((move) => move.id));
  changeNodes(changes);
  if (!moves.length) return;
  const dropped = dragging;
  dragging = moves.some((move) => move.dragging);
  if (!dragging) endMove(dropped ? 0 : 400);
}

/** A connection may be dropped anywhere on a box. */
const onConnectEnd: OnConnectEnd = (event, { fromNode }) => {
  const { clientX, clientY } = 'changedTouches' in event ? (event.changedTouches[0] ?? { clientX: 0, clientY: 0 }) : event;
  const under = document.elementFromPoint(clientX, clientY);
  const items = itemsOn(useBoard.getState());
  const from = items.find((item) => item.id === fromNode?.id);
  const to = items.find((item) => item.id === under?.closest<HTMLElement>('.react-flow__node')?.dataset.id);
  if (from && to) openDialog(<ConnectDialog from={from} to={accepts(to) ? to : undefined} />);
};

function onClick(_: unknown, part: Part) {
  const { item, tab } = useRoute.getState();
  if (item) go({ item: part.id, tab });
}

const onDoubleClick = (_: unknown, part: Part) => part.data && open(part.data.item);

function onContextMenu(event: ReactMouseEvent | MouseEvent, part?: Part | Part[]) {
  event.preventDefault();
  if (!Array.isArray(part) && !part?.selected) select(part ? [part.id] : []);
  if (part && !Array.isArray(part)) onClick(event, part);
  showCommands({ x: event.clientX, y: event.clientY });
}

function onDragOver(event: DragEvent) {
  if (event.dataTransfer.types.includes(dragType)) event.preventDefault();
}

function onDrop(event: DragEvent) {
  event.preventDefault();
  attempt(() =>
    addBox(JSON.parse(event.dataTransfer.getData(dragType)) as Addition, toFlow({ x: event.clientX, y: event.clientY })),
  );
}

const remember = (_: unknown, view: Viewport) => views.set(useBoard.getState().groupId, view);
const miniClass = (node: ItemNode) => `mini ${node.type === 'label' ? 'LABEL' : (stateOf(node.data.item) ?? '')}`;

/** A group opens on the item that was asked for, or as it was left, or whole. */
function firstView() {
  const { groupId, nodes, edges } = useBoard.getState();
  const { item } = useRoute.getState();
  const edge = edges.find(({ id }) => id === item);
  const wanted = nodes.filter(({ id }) => id === item || id === edge?.source || id === edge?.target);
  return wanted.length ? viewOf(wanted) : (views.get(groupId) ?? viewOf(nodes));
}

function Dots() {
  return !useFar() && <Background gap={24} size={1.5} />;
}

function Graph() {
  const { nodes, edges } = useBoard();
  const [start] = useState(firstView);
  const editable = may('edit');
  return (
    <ReactFlow
      aria-label="Canvas"
      tabIndex={-1}
      nodes={nodes}
      edges={edges}
      nodeTypes={nodeTypes}
      edgeTypes={edgeTypes}
      onInit={attach}
      onNodesChange={onNodesChange}
      onEdgesChange={changeEdges}
      onConnectEnd={onConnectEnd}
      onMoveEnd={remember}
      onNodeClick={onClick}
      onEdgeClick={onClick}
      onNodeDoubleClick={onDoubleClick}
      onEdgeDoubleClick={onDoubleClick}
      onNodeContextMenu={onContextMenu}
      onEdgeContextMenu={onContextMenu}
      onPaneContextMenu={onContextMenu}
      onSelectionContextMenu={onContextMenu}
      defaultViewport={start}
      nodesDraggable={editable}
      nodesConnectable={editable}
      connectionMode={ConnectionMode.Loose}
      connectOnClick={false}
      connectionRadius={0}
      selectionMode={SelectionMode.Partial}
      multiSelectionKeyCode={multiSelectKeys}
      deleteKeyCode={null}
      elevateNodesOnSelect={false}
      elevateEdgesOnSelect={false}
      snapToGrid
      snapGrid={grid}
      minZoom={minZoom}
      maxZoom={2}
      zoomOnDoubleClick={false}
      onlyRenderVisibleElements={nodes.length > 100}
    >
      <Dots />
      {nodes.length > 1 && (
        <MiniMap pannable zoomable nodeClassName={miniClass} ariaLabel="Minimap" style={{ width: 132, height: 88 }} />
      )}
      <Panel position="bottom-left" className="row zoom">
        <IconButton icon={Minus} label="Zoom out" onClick={() => void zoom('zoomOut')} />
        <IconButton icon={Plus} label="Zoom in" onClick={() => void zoom('zoomIn')} />
        <IconButton icon={Maximize} label="Fit to view" onClick={() => void fit()} />
      </Panel>
    </ReactFlow>
  );
}

export function Board({ children }: { children: ReactNode }) {
  // The first view depends on the room that there is.
  const [pane, setPane] = useState<HTMLElement | null>(null);
  return (
    <div ref={setPane} className="board" onDragOver={onDragOver} onDrop={onDrop}>
      <Arrowheads />
      {pane && <Graph />}
      {children}
    </div>
  );
}
