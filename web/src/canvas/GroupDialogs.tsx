import { useState } from 'react';
import { nameOf } from '../api/items';
import { moveToGroup } from '../edit/edits';
import { Dialog } from '../ui/Dialog';
import { Field, Select, TextField } from '../ui/Field';
import { Empty } from '../ui/Text';
import { gather, movablePart } from './actions';
import { useBoard } from './boardState';

export function GatherDialog() {
  const [name, setName] = useState('');
  return (
    <Dialog title="Make a group" action={{ label: 'Make group', run: () => gather(name.trim()), disabled: !name.trim() }}>
      <TextField label="Name" value={name} onChange={setName} />
    </Dialog>
  );
}

export function MoveDialog({ groupId }: { groupId: string }) {
  const { nodes, parentId } = useBoard();
  const beside = nodes.filter((node) => node.data.item.kind === 'group' && !node.selected);
  const options = [
    ...(parentId ? [{ value: parentId, label: 'The group around this one' }] : []),
    ...beside.map((node) => ({ value: node.id, label: nameOf(node.data.item) })),
  ];
  const [to, setTo] = useState(options[0]?.value ?? '');
  return (
    <Dialog title="Move to group" action={{ label: 'Move', run: () => moveToGroup(groupId, to, movablePart()), disabled: !to }}>
      {to ? (
        <Field label="Group">{(c) => <Select {...c} options={options} value={to} onChange={setTo} />}</Field>
      ) : (
        <Empty>There is no other group here.</Empty>
      )}
    </Dialog>
  );
}
