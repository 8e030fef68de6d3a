/**
 * An item as a flat record, so that an edit is only the fields that it changes, and edits of different fields merge.
 * A key is a path such as "config.schedulingPeriod", "property/Directory" or "parameter/out".
 */
import type { Item } from '../api/items';
import type { Descriptor, Kind, Parameter, Properties } from '../api/types';

export type Fields = Record<string, unknown>;

/** What the server shows in place of a sensitive value. */
export const mask = '********';

/** Beside a secret is a mark that changes with it, as the mask does not. */
export const stampKey = (key: string) => `stamp/${key}`;

export const propertyKey = (d: Descriptor, entry = d.entry) =>
  `property/${entry === undefined ? d.name : (d.prefix ?? '') + entry}`;

export function propertiesOf(item: Item): Properties {
  if (item.kind === 'group') return item.component.settings ?? {};
  return (item.kind === 'processor' ? item.component.config : item.kind === 'service' ? item.component : undefined) ?? {};
}

export function fieldsOf(item: Item): Fields {
  const fields: Fields = { ...item.component };
  for (const [name, value] of Object.entries(item.component.style ?? {})) fields[`style.${name}`] = value;
  if (item.kind === 'processor') {
    for (const [name, value] of Object.entries(item.component.config ?? {})) fields[`config.${name}`] = value;
    // The server also lists those that end by default, which a user did not choose.
    fields['config.autoTerminatedRelationships'] =
      item.component.relationships?.filter((r) => r.dropped).map((r) => r.name) ?? [];
  }
  // Of another item only the id counts, and not how that item is doing.
  if (item.kind === 'connection') {
    const { id, groupId, type } = item.component.destination;
    fields.destination = { id, groupId, type };
  }
  if (item.kind === 'group') {
    const { parameterContext: bound, ownParameters: own } = item.component;
    fields.parameterContext = bound && bound.id !== own?.id ? { id: bound.id } : null;
  }
  if (item.kind === 'context') {
    fields.inheritedParameterContexts = item.component.inheritedParameterContexts?.map(({ id }) => ({ id }));
    for (const { parameter: p } of item.component.parameters ?? []) {
      if (p.inherited) continue;
      fields[`parameter/${p.name}`] = { value: p.value, sensitive: p.sensitive, description: p.description };
      if (p.secretStamp) fields[stampKey(`parameter/${p.name}`)] = p.secretStamp;
    }
  }
  const { properties = {}, descriptors = {} } = propertiesOf(item);
  for (const d of Object.values(descriptors)) {
    fields[propertyKey(d)] = properties[d.name];
    if (d.secretStamp) fields[stampKey(propertyKey(d))] = d.secretStamp;
  }
  fields.entryOrder = Object.keys(properties).filter((name) => descriptors[name]?.entry !== undefined);
  return fields;
}

/** The names under a prefix whose values are set, in order. */
export function namesIn(fields: Fields, prefix: string) {
  return Object.keys(fields)
    .filter((key) => key.startsWith(prefix) && fields[key] != null)
    .map((key) => key.slice(prefix.length));
}

/** The component of a request that sets these fields. */
export function componentOf(kind: Kind, id: string, fields: Fields) {
  const component: Fields = { id };
  const inside = (name: string, of = component) => (of[name] ??= {}) as Fields;
  const holder = () => (kind === 'service' ? component : inside(kind === 'group' ? 'settings' : 'config'));
  const parameters: { parameter: Parameter }[] = [];
  for (const [key, value] of Object.entries(fields)) {
    const [, head = key, rest = ''] = /^(\w+)[./](.*)$/s.exec(key) ?? [];
    if (head === 'property') inside('properties', holder())[rest] = value ?? null;
    else if (key === 'entryOrder') holder()[key] = value;
    else if (head === 'parameter') parameters.push({ parameter: { name: rest, ...(value as object) } });
    else if (rest) inside(head)[rest] = value ?? blank(key);
    else component[key] = value ?? blank(key);
  }
  return parameters.length ? { ...component, parameters } : component;
}

/** What clears a field. A null would leave it as it is. */
function blank(key: string) {
  if (key === 'parameterContext') return {};
  return /(Relationships|prioritizers|Contexts)$/.test(key) ? [] : '';
}

export const same = (a: unknown, b: unknown) => JSON.stringify(a ?? null) === JSON.stringify(b ?? null);

/** Some of the fields, and the stamps of the secrets among them. */
export function pick(fields: Fields, keys: string[]): Fields {
  return Object.fromEntries([...keys, ...keys.map(stampKey).filter((key) => key in fields)].map((key) => [key, fields[key]]));
}

/** The fields that someone else has changed since they were `before`, to something other than `after`. */
export function clashes(now: Fields, before: Fields, after: Fields) {
  const replaced = (stamp: string) => stamp in now && now[stamp] !== before[stamp];
  return Object.keys(after).filter(
    (key) => (!same(now[key], before[key]) || replaced(stampKey(key))) && !same(now[key], after[key]),
  );
}

export function titleOf(key: string) {
  const [, named] = /^\w+\/(.*)$/s.exec(key) ?? [];
  return named ?? key.replace(/^\w+\./, '').replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
}
