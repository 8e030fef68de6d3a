/** The parts of the API's replies that the canvas reads. GET nifi-api/openapi.json has all of them. */

import type { Standing } from '../versions/api';

export interface Position {
  x: number;
  y: number;
}
export interface Revision {
  version: number;
}
export type State = 'RUNNING' | 'STOPPED' | 'DISABLED' | 'ENABLED';

export interface Problem {
  property?: string;
  message: string;
}

export interface Component {
  id: string;
  parentGroupId?: string;
  name?: string;
  comments?: string;
  position?: Position;
  state?: State;
  style?: Record<string, string>;
  problems?: Problem[];
  validationErrors?: string[];
}

export interface Descriptor {
  name: string;
  displayName: string;
  description: string;
  defaultValue?: string;
  required: boolean;
  sensitive: boolean;
  key: string;
  kind: string;
  role?: string;
  allowableValues?: { allowableValue: { displayName: string; value: string } }[];
  /** Of a property whose entries the user names, and of each entry. */
  map?: string;
  prefix?: string;
  entry?: string;
  routes?: boolean;
  secretStamp?: string;
  fields?: Descriptor[];
}

export interface Properties {
  properties?: Record<string, string | null>;
  descriptors?: Record<string, Descriptor>;
  maps?: Descriptor[];
}

export interface Relationship {
  name: string;
  description?: string;
  unrouted: 'must route' | 'ends' | 'parks';
  dropped?: boolean;
  connected?: boolean;
}

export interface Processor extends Component {
  type: string;
  typeName: string;
  inputRequirement?: string;
  supportsParallelProcessing?: boolean;
  relationships?: Relationship[];
  config?: Properties & { executionNode?: 'ALL' | 'PRIMARY' };
}

export interface Service extends Component, Properties {
  type: string;
  typeName: string;
  referencingComponents?: { component: { id: string; name: string } }[];
}

export interface End {
  id: string;
  groupId: string;
  type: 'PROCESSOR' | 'INPUT_PORT' | 'OUTPUT_PORT' | 'FUNNEL';
  name?: string;
}

export interface Connection extends Component {
  source: End;
  destination: End;
  selectedRelationships?: string[];
  availableRelationships?: string[];
  loadBalanceStrategy?: string;
}

export interface Group extends Component {
  versionControlInformation?: Standing;
  /** Those of the whole flow, on the root group. */
  settings?: Properties;
  ownParameters?: { id: string };
  parameterContext?: { id: string };
}

export interface Label extends Component {
  label?: string;
  width?: number;
  height?: number;
}

export interface Parameter {
  name: string;
  value?: string | null;
  sensitive?: boolean;
  description?: string;
  inherited?: boolean;
  secretStamp?: string;
  /** Where a value comes from that is not in the flow. */
  source?: string;
}

export interface ParameterContext extends Component {
  own?: boolean;
  parameters?: { parameter: Parameter }[];
  inheritedParameterContexts?: { id: string }[];
}

export interface Components {
  processor: Processor;
  connection: Connection;
  group: Group;
  input: Component;
  output: Component;
  funnel: Component;
  label: Label;
  service: Service;
  context: ParameterContext;
}

export type Kind = keyof Components;

export interface Entity<C = Component> {
  id: string;
  revision: Revision;
  component: C;
}

export interface Contents {
  processors?: Entity<Processor>[];
  connections?: Entity<Connection>[];
  processGroups?: Entity<Group>[];
  inputPorts?: Entity[];
  outputPorts?: Entity[];
  funnels?: Entity[];
  labels?: Entity<Label>[];
}

export interface Crumb {
  breadcrumb: { id: string; name: string };
  parentBreadcrumb?: Crumb;
}

export interface GroupFlow {
  id: string;
  parentGroupId?: string;
  breadcrumb: Crumb;
  flow: Contents;
}

export interface DocumentedType {
  type: string;
  name: string;
  description: string;
  tags?: string[];
  notes?: string[];
  role?: string;
  source?: boolean;
}

export interface Status {
  id: string;
  flowFilesIn?: number;
  flowFilesOut?: number;
  flowFilesQueued?: number;
  bytesQueued?: number;
  flowFilesParked?: number;
  parked?: { id: string; relationship: string; flowFiles: number; bytes: number }[];
  activeThreadCount?: number;
  rate?: { flowFilesIn: number; bytesIn: number; flowFilesOut: number; bytesOut: number };
  waiting?: { reason: 'OUTAGE' | 'BACK_PRESSURE'; detail?: string };
  backPressure?: boolean;
  percentUseCount?: number;
  percentUseBytes?: number;
  runningCount?: number;
  stoppedCount?: number;
  invalidCount?: number;
  disabledCount?: number;
}

export interface ControllerStatus extends Omit<Status, 'id'> {
  fileProblems?: string[];
  orphanedQueues?: { id: string; name: string; flowFiles: number; bytes: number }[];
}

export interface Bulletin {
  id: number;
  groupId?: string;
  sourceId?: string;
  sourceName?: string;
  level: string;
  message: string;
  timestampIso: string;
}
