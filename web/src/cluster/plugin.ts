import type { Plugins } from '../plugins';
import { ClusterMark, Nodes } from './Nodes';
import './cluster.css';

export const cluster: Partial<Plugins> = {
  views: [{ name: 'Nodes', right: 'view', Content: Nodes }],
  groupMarks: [ClusterMark],
};
