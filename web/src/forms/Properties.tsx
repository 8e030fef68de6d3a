import { useState } from 'react';
import { useTypes, worded, type Item } from '../api/items';
import type { Descriptor } from '../api/types';
import { mask, namesIn, propertiesOf, propertyKey } from '../edit/fields';
import { plugins } from '../plugins';
import { Field } from '../ui/Field';
import { Badge, Prose } from '../ui/Text';
import type { Draft } from './draft';
import { Entries, Nested } from './Entries';
import { PropertyControl } from './PropertyControl';

/** What is wrong with a property, without the key that the message starts with. */
function problemAt({ preview }: Draft, key: string) {
  const { descriptors = {} } = propertiesOf(preview);
  const found = preview.component.problems?.filter(
    ({ property }) => property && descriptors[property] && propertyKey(descriptors[property]) === key,
  );
  return found?.map((p) => worded(p).replace(`${p.property}: `, '')).join(' ') || undefined;
}

function Property({ draft, descriptor }: { draft: Draft; descriptor: Descriptor }) {
  const key = propertyKey(descriptor);
  const shared = {
    descriptor,
    groupId: draft.item.component.parentGroupId ?? 'root',
    value: draft.text(key),
    onChange: draft.editable ? (text: string) => draft.set(key, text === '' ? null : text) : undefined,
  };
  if (descriptor.fields) return <Nested {...shared} problem={problemAt(draft, key)} />;
  const marks = (
    <>
      {descriptor.kind.includes('${}') && (
        <Badge title="Takes expressions, which are evaluated for each FlowFile">{'${ }'}</Badge>
      )}
      {descriptor.required && !descriptor.defaultValue && <Badge>required</Badge>}
    </>
  );
  return (
    <Field label={descriptor.displayName} help={descriptor.description} problem={problemAt(draft, key)} aside={marks}>
      {(control) => <PropertyControl {...control} {...shared} />}
    </Field>
  );
}

export function FlowSettings({ draft }: { draft: Draft }) {
  const { properties = {}, descriptors = {} } = propertiesOf(draft.item);
  return Object.keys(properties)
    .flatMap((name) => descriptors[name] ?? [])
    .map((d) => <Property key={d.name} draft={draft} descriptor={d} />);
}

function MapProperty({ draft, map, type }: { draft: Draft; map: Descriptor; type: string }) {
  const groupId = draft.item.component.parentGroupId ?? 'root';
  const flat = (name: string) => (map.prefix ?? '') + name;
  const order = draft.fields.entryOrder as string[];
  const rank = (name: string) => (order.includes(flat(name)) ? order.indexOf(flat(name)) : order.length);
  const names = namesIn(draft.fields, propertyKey(map, '')).sort((a, b) => rank(a) - rank(b));

  /** Where an entry is a relationship, dropping and retrying it follow its name. */
  function follow(from: string, to?: string) {
    for (const field of map.routes ? ['config.autoTerminatedRelationships', 'config.retriedRelationships'] : []) {
      const listed = (draft.fields[field] ?? []) as string[];
      if (listed.includes(from))
        draft.set(
          field,
          listed.flatMap((name) => (name === from ? (to ?? []) : name)),
        );
    }
  }

  function set(name: string, present: boolean) {
    draft.set(propertyKey(map, name), present ? '' : null);
    if (!present) follow(name);
  }

  function rename(from: string, to: string) {
    const value = draft.text(propertyKey(map, from));
    if (value === mask) throw new Error('Its value is sensitive and cannot be read. Add it again under the new name.');
    draft.set(propertyKey(map, from), null);
    draft.set(propertyKey(map, to), value);
    draft.set('entryOrder', names.with(names.indexOf(from), to).map(flat));
    follow(from, to);
  }

  return (
    <>
      <Entries
        title={map.displayName}
        help={map.description}
        names={names}
        onRename={rename}
        onSet={draft.editable ? set : undefined}
      >
        {(name, remove) => {
          const key = propertyKey(map, name);
          return (
            <Field label={name} problem={problemAt(draft, key)} aside={remove}>
              {(c) => (
                <PropertyControl
                  {...c}
                  descriptor={map}
                  groupId={groupId}
                  value={draft.text(key)}
                  onChange={draft.editable ? (text) => draft.set(key, text) : undefined}
                />
              )}
            </Field>
          );
        }}
      </Entries>
      {plugins.propertySlots
        .filter((slot) => slot.type === type && slot.key === map.key)
        .map(({ Content }, i) => (
          <Content key={i} draft={draft} />
        ))}
    </>
  );
}

/** A short form shows all. A long one first shows what is needed or already set. */
function prominent(item: Item, descriptors: Descriptor[]) {
  const { properties = {} } = propertiesOf(item);
  const matters = (d: Descriptor) => (d.required && !d.defaultValue) || (properties[d.name] ?? undefined) !== d.defaultValue;
  return new Set(descriptors.filter((d, i) => descriptors.length <= 9 || i < 5 || matters(d)).map((d) => d.name));
}

/** The form that a type's declaration gives. */
export function Properties({ draft, item }: { draft: Draft; item: Item<'processor' | 'service'> }) {
  const { properties = {}, descriptors = {}, maps = [] } = propertiesOf(item);
  const declared = Object.keys(properties)
    .flatMap((name) => descriptors[name] ?? [])
    .filter((d) => d.entry === undefined);
  const [first] = useState(() => prominent(item, declared));
  const [unfolded, setUnfolded] = useState(false);
  const rest = declared.filter((d) => !first.has(d.name));
  const documented = useTypes(item.kind)?.find((t) => t.type === item.component.type);
  const field = (d: Descriptor) => <Property key={d.name} draft={draft} descriptor={d} />;
  const mapField = (map: Descriptor) => <MapProperty key={map.key} draft={draft} map={map} type={item.component.typeName} />;
  const leads = (map: Descriptor, i: number) => map.required || map.routes || (i === 0 && documented?.name === 'UpdateAttribute');
  const open = unfolded || rest.some((d) => problemAt(draft, propertyKey(d)));
  return (
    <>
      {documented && (
        <p className="muted">
          <Prose text={documented.description} />
        </p>
      )}
      {maps.filter(leads).map(mapField)}
      {declared.filter((d) => first.has(d.name)).map(field)}
      {maps.filter((map, i) => !leads(map, i)).map(mapField)}
      {rest.length > 0 && (
        <details open={open} onToggle={(e) => setUnfolded(e.currentTarget.open)}>
          <summary>More properties ({rest.length})</summary>
          {open && <div className="stack">{rest.map(field)}</div>}
        </details>
      )}
      {!!documented?.notes?.length && (
        <details>
          <summary>How it behaves</summary>
          <div className="stack muted">
            {documented.notes.map((note) => (
              <p key={note}>
                <Prose text={note} />
              </p>
            ))}
          </div>
        </details>
      )}
    </>
  );
}
