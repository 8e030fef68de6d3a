import { Crown, Server } from 'lucide-react';
import { api, refresh, useGet } from '../api/client';
import { Page } from '../inspect/parts';
import { go } from '../shell/route';
import { may } from '../shell/session';
import { Button } from '../ui/Button';
import { confirm } from '../ui/Dialog';
import { bytes, count } from '../ui/format';
import { Table } from '../ui/Table';
import { Badge, Loaded, Notice, type Tone } from '../ui/Text';
import { attempt } from '../ui/toast';

interface Summary {
  clustered: boolean;
  connectedToCluster: boolean;
  connectedNodeCount: number;
  totalNodeCount: number;
}

interface Node {
  nodeId: string;
  name: string;
  url?: string;
  status: keyof typeof states;
  roles: string[];
  self?: boolean;
  nodeStartTime?: string;
  flowFilesQueued?: number;
  bytesQueued?: number;
  events?: { message: string }[];
}

const states = {
  CONNECTED: ['Connected', 'good'],
  OFFLOADING: ['Draining', 'warn'],
  OFFLOADED: ['Drained', 'accent'],
  DISCONNECTED: ['Disconnected', 'bad'],
} satisfies Record<string, [string, Tone]>;

const pollMillis = 3000;

function useSummary() {
  return useGet<{ clusterSummary: Summary }>('/flow/cluster/summary', {
    refetchInterval: ({ state }) => (state.data?.clusterSummary.clustered ? pollMillis : false),
  }).data?.clusterSummary;
}

export function ClusterMark() {
  const summary = useSummary();
  if (!summary?.clustered) return null;
  const { connectedToCluster: connected, connectedNodeCount: up, totalNodeCount: all } = summary;
  return (
    <button type="button" className="link row" title="Show the nodes" onClick={() => go({ view: 'Nodes' })}>
      <Badge tone={!connected ? 'bad' : up < all ? 'warn' : 'good'}>
        <Server aria-hidden />
        {connected ? `${up} of ${all} nodes` : 'This node is cut off'}
      </Badge>
    </button>
  );
}

function Actions({ node: { nodeId, name, status } }: { node: Node }) {
  const path = `/controller/cluster/nodes/${encodeURIComponent(nodeId)}`;
  const become = (status: string) => api.put(path, { node: { nodeId, status } }).then(refresh);
  const draining =
    'Its sources stop, it takes no more from other nodes, and it works off its queues. FlowFiles that are parked, or wait for a stopped processor, keep it from finishing.';
  const removal =
    status === 'OFFLOADED'
      ? 'It is empty. It leaves the cluster, and its process exits.'
      : 'It does not answer. What is in its queues stays on its disk, and no other node takes it over.';
  return (
    <div className="row end">
      {status === 'CONNECTED' && (
        <Button onClick={() => confirm(`Drain ${name}?`, draining, 'Drain', () => become('OFFLOADING'))}>Drain…</Button>
      )}
      {status.startsWith('OFFLOAD') && <Button onClick={() => attempt(() => become('CONNECTING'))}>Resume</Button>}
      {(status === 'OFFLOADED' || status === 'DISCONNECTED') && (
        <Button onClick={() => confirm(`Remove ${name}?`, removal, 'Remove', () => api.delete(path).then(refresh))}>
          Remove…
        </Button>
      )}
    </div>
  );
}

function Name({ node }: { node: Node }) {
  return (
    <div className="row">
      <strong className="unbroken">{node.name}</strong>
      {node.roles.includes('Primary Node') && (
        <Badge tone="accent">
          <Crown aria-hidden />
          primary
        </Badge>
      )}
      {node.self && <Badge>this node</Badge>}
    </div>
  );
}

function State({ node: { status, events } }: { node: Node }) {
  const [label, tone] = states[status];
  return (
    <>
      <Badge tone={tone}>{label}</Badge>
      <p className="warn anywhere">{events?.map(({ message }) => message).join('; ')}</p>
    </>
  );
}

function NodeTable({ cutOff }: { cutOff: boolean }) {
  return (
    <Loaded query={useGet<{ cluster: { nodes: Node[] } }>('/controller/cluster', { refetchInterval: pollMillis })}>
      {({ cluster }) => (
        <Table
          label="Nodes"
          rows={cluster.nodes}
          rowKey={(node) => node.nodeId}
          empty="No node is known."
          columns={[
            { title: 'Node', cell: (node) => <Name node={node} /> },
            { title: 'State', cell: (node) => <State node={node} /> },
            { title: 'Address', cell: (node) => node.url },
            { title: 'Started', cell: (node) => <span className="unbroken">{node.nodeStartTime}</span> },
            {
              title: 'Queued',
              number: true,
              cell: (node) =>
                node.flowFilesQueued === undefined
                  ? 'unknown'
                  : `${count(node.flowFilesQueued)} · ${bytes(node.bytesQueued ?? 0)}`,
            },
            { title: '', cell: (node) => !cutOff && <Actions node={node} /> },
          ]}
        />
      )}
    </Loaded>
  );
}

export function Nodes() {
  const summary = useSummary();
  const cutOff = !!summary?.clustered && !summary.connectedToCluster;
  return (
    <Page title="Nodes">
      <div className="page-body stack flush">
        {cutOff && (
          <Notice tone="bad">
            This node cannot reach etcd. It works on with what it has, but runs nothing for the primary and refuses changes.
          </Notice>
        )}
        {may('edit') ? <NodeTable cutOff={cutOff} /> : <Notice>Only an admin can see and manage the nodes.</Notice>}
      </div>
    </Page>
  );
}
