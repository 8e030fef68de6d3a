import { useState } from 'react';
import { useGet } from '../api/client';
import { groupPath, nameOf, type Item } from '../api/items';
import type { End, GroupFlow } from '../api/types';
import { add, change } from '../edit/edits';
import { fieldsOf } from '../edit/fields';
import { Dialog } from '../ui/Dialog';
import { Checkbox, Field, Select } from '../ui/Field';
import { Notice } from '../ui/Text';
import { choose } from './actions';
import { itemsOn, useBoard } from './boardState';

const endTypes: Partial<Record<Item['kind'], End['type']>> = {
  processor: 'PROCESSOR',
  input: 'INPUT_PORT',
  output: 'OUTPUT_PORT',
  funnel: 'FUNNEL',
};

export const emits = (item: Item) => ['processor', 'group', 'input', 'funnel'].includes(item.kind);

export function accepts(item: Item) {
  return item.kind === 'processor'
    ? item.component.inputRequirement !== 'INPUT_FORBIDDEN'
    : ['group', 'output', 'funnel'].includes(item.kind);
}

export const toggled = (names: string[], name: string, on: boolean) =>
  on ? [...names, name] : names.filter((other) => other !== name);

/** One end of a connection: the item itself or, for a group, a choice among its ports. */
function useEnd(item: Item | undefined, side: 'input' | 'output') {
  const [chosen, setChosen] = useState('');
  const { data } = useGet<{ processGroupFlow: GroupFlow }>(groupPath(item?.id ?? ''), { enabled: item?.kind === 'group' });
  const type = item && endTypes[item.kind];
  if (item?.kind !== 'group') return { end: item && type && { id: item.id, groupId: item.component.parentGroupId, type } };
  const ports = data?.processGroupFlow.flow[`${side}Ports`] ?? [];
  const port = ports.find((p) => p.id === chosen) ?? ports[0];
  if (!port)
    return {
      choice: data && (
        <Notice tone="warn">
          {nameOf(item)} has no {side} port. Open the group and add one.
        </Notice>
      ),
    };
  const options = ports.map((p) => ({ value: p.id, label: p.component.name ?? '' }));
  return {
    end: { id: port.id, groupId: item.id, type: endTypes[side] },
    choice: (
      <Field label={side === 'input' ? 'Input port' : 'Output port'}>
        {(c) => <Select {...c} options={options} value={port.id} onChange={setChosen} />}
      </Field>
    ),
  };
}

function useDestination(given?: Item) {
  const candidates = itemsOn(useBoard()).filter(accepts);
  const [id, setId] = useState(given?.id ?? '');
  const { end, choice } = useEnd(
    candidates.find((item) => item.id === id),
    'input',
  );
  const options = [{ value: '', label: 'Choose…' }, ...candidates.map((item) => ({ value: item.id, label: nameOf(item) }))];
  return {
    end,
    choice: (
      <>
        <Field label="To">{(c) => <Select {...c} options={options} value={id} onChange={setId} />}</Field>
        {choice}
      </>
    ),
  };
}

export function ConnectDialog({ from, to }: { from: Item; to?: Item }) {
  const relationships = from.kind === 'processor' ? (from.component.relationships ?? []) : [];
  const open = relationships.filter((r) => !r.connected && !r.dropped);
  const likely = open.find((r) => r.unrouted === 'must route') ?? open.find((r) => r.name === 'success');
  const [selected, setSelected] = useState(from === to || !likely ? [] : [likely.name]);
  const source = useEnd(from, 'output');
  const destination = useDestination(to);

  async function connect() {
    const connection = { source: source.end, destination: destination.end, selectedRelationships: selected };
    await add(useBoard.getState().groupId, 'connection', connection);
  }

  const ready = source.end && destination.end && (selected.length > 0 || from.kind !== 'processor');
  return (
    <Dialog title={`Connect ${nameOf(from)}`} action={{ label: 'Connect', run: connect, disabled: !ready }}>
      {source.choice}
      {destination.choice}
      {relationships.length > 0 && <h3>Relationships</h3>}
      {relationships.map((r) => (
        <Checkbox
          key={r.name}
          label={r.name}
          help={r.description}
          checked={selected.includes(r.name)}
          onChange={(on) => setSelected(toggled(selected, r.name, on))}
        />
      ))}
    </Dialog>
  );
}

export function RedirectDialog({ item }: { item: Item<'connection'> }) {
  const { end, choice } = useDestination();
  const run = async () => choose([await change(item, fieldsOf(item), { destination: end })]);
  return (
    <Dialog title={`Redirect ${nameOf(item)}`} action={{ label: 'Redirect', run, disabled: !end }}>
      {choice}
      <p className="muted">What is queued goes along.</p>
    </Dialog>
  );
}
