import { api, useConstant, useGet } from './client';
import type {
  Components,
  Contents,
  Crumb,
  DocumentedType,
  Entity,
  GroupFlow,
  Kind,
  ParameterContext,
  Problem,
  Service,
} from './types';

/** Anything in a flow, with its kind. */
export type Item<K extends Kind = Kind> = { [P in K]: { kind: P } & Entity<Components[P]> }[K];
export interface Ref<K extends Kind = Kind> {
  kind: K;
  id: string;
}

export const kinds = {
  processor: { noun: 'Processor', path: 'processors', list: 'processors' },
  connection: { noun: 'Connection', path: 'connections', list: 'connections' },
  group: { noun: 'Group', path: 'process-groups', list: 'processGroups' },
  input: { noun: 'Input port', path: 'input-ports', list: 'inputPorts' },
  output: { noun: 'Output port', path: 'output-ports', list: 'outputPorts' },
  funnel: { noun: 'Funnel', path: 'funnels', list: 'funnels' },
  label: { noun: 'Label', path: 'labels', list: 'labels' },
  service: { noun: 'Service', path: 'controller-services', list: 'controllerServices' },
  context: { noun: 'Parameter context', path: 'parameter-contexts', list: 'parameterContexts' },
} as const;

export const pathOf = (ref: Ref) => `/${kinds[ref.kind].path}/${ref.id}`;
export const asItem = <K extends Kind>(kind: K, entity: Entity<Components[K]>) => ({ ...entity, kind }) as Item<K>;

export async function fetchItem<K extends Kind>(ref: Ref<K>) {
  return asItem(ref.kind, await api.get<Entity<Components[K]>>(pathOf(ref)));
}

export function itemsOf(contents: Contents): Item[] {
  const drawn = ['label', 'group', 'processor', 'input', 'output', 'funnel', 'connection'] as const;
  return drawn.flatMap((kind) => (contents[kinds[kind].list] ?? []).map((entity) => asItem(kind, entity) as Item));
}

export function nameOf(item: Item): string {
  if (item.kind === 'connection') {
    const { name, source, destination } = item.component;
    return name || `${source.name || 'Funnel'} → ${destination.name || 'Funnel'}`;
  }
  return (item.kind !== 'funnel' && item.component.name) || kinds[item.kind].noun;
}

/** The server words a problem for the flow file. This says it in the terms of the forms. */
export function worded({ property, message }: Problem) {
  const unrouted = /^relationship (.*) has no route;/.exec(message)?.[1];
  if (unrouted) return `Connect ${unrouted}, or drop it under Routes`;
  const gone = /^there is no relationship "(.*?)"/.exec(message)?.[1];
  if (gone) return `There is no relationship ${gone} any more. Untick it in its connection's settings, or under Routes`;
  if (/^output port .* has no route;/.test(message)) return 'Connect it onwards, in the group around this one';
  const missing = /^is a placeholder and cannot start: (.*); replace it/s.exec(message)?.[1];
  if (missing) return `${missing}. Replace or disable this placeholder`;
  const text = message.replace(/, or remove its state$/, '').replace(/^(\S+: is required): .*/s, '$1');
  return property ? `${property}: ${text.replace(/^\S+: /, '')}`.replace(/: is required$/, ' is required') : text;
}

export const problemsOf = ({ component: c }: Item) =>
  (c.problems ?? c.validationErrors?.map((message) => ({ message })) ?? []).map(worded);

/** The groups from the root down to this one. */
export const trail = (crumb?: Crumb): Crumb['breadcrumb'][] =>
  crumb ? [...trail(crumb.parentBreadcrumb), crumb.breadcrumb] : [];

export const groupPath = (id: string) => `/flow/process-groups/${encodeURIComponent(id)}?uiOnly=true`;

export function useGroupFlow(id: string) {
  const { data, error } = useGet<{ processGroupFlow: GroupFlow }>(groupPath(id));
  return { data: data?.processGroupFlow, error };
}

/** The services that a group can use: its own, and those of the groups around it. */
export function useServices(groupId: string) {
  const { data, error } = useGet<{ controllerServices: Entity<Service>[] }>(
    `/flow/process-groups/${groupId}/controller-services`,
  );
  return { data: data?.controllerServices.map((entity) => asItem('service', entity)), error };
}

export function useContexts() {
  const { data } = useGet<{ parameterContexts: Entity<ParameterContext>[] }>('/flow/parameter-contexts');
  return (data?.parameterContexts ?? []).filter((entity) => !entity.component.own).map((entity) => asItem('context', entity));
}

export function useTypes(kind: 'processor' | 'service') {
  const { data } = useConstant<Record<string, DocumentedType[]>>(
    kind === 'processor' ? '/flow/processor-types' : '/flow/controller-service-types',
  );
  return data?.[kind === 'processor' ? 'processorTypes' : 'controllerServiceTypes'];
}
