import { Pencil, Plus, X } from 'lucide-react';
import { useRef, useState, type ReactNode } from 'react';
import type { Descriptor } from '../api/types';
import { Button, IconButton } from '../ui/Button';
import { Dialog, openDialog } from '../ui/Dialog';
import { Field, Input, TextField } from '../ui/Field';
import { Prose } from '../ui/Text';
import { PropertyControl, type ControlProps } from './PropertyControl';

interface Props {
  title: string;
  help?: string;
  problem?: string;
  names: string[];
  /** Without it nothing can be added or removed. */
  onSet?: (name: string, present: boolean) => void;
  onRename?: (from: string, to: string) => void;
  children: (name: string, buttons: ReactNode) => ReactNode;
}

function RenameDialog({ from, names, onRename }: { from: string; names: string[]; onRename: (to: string) => void }) {
  const [typed, setTyped] = useState(from);
  const to = typed.trim();
  return (
    <Dialog title={`Rename ${from}`} action={{ label: 'Rename', run: () => onRename(to), disabled: !to || names.includes(to) }}>
      <TextField
        label="Name"
        value={typed}
        onChange={setTyped}
        onFocus={(e) => e.target.select()}
        problem={to !== from && names.includes(to) ? 'Another entry has this name.' : undefined}
      />
    </Dialog>
  );
}

/** A list of things that the user names, with a line to add one. */
export function Entries({ title, help, problem, names, onSet, onRename, children }: Props) {
  const [typed, setTyped] = useState('');
  const list = useRef<HTMLDivElement>(null);
  const name = typed.trim();
  const usable = name !== '' && !names.includes(name);

  function add() {
    if (!usable) return;
    onSet?.(name, true);
    setTyped('');
    requestAnimationFrame(() =>
      list.current?.lastElementChild?.querySelector<HTMLElement>('input, select, [contenteditable]')?.focus(),
    );
  }

  const buttons = (each: string) =>
    onSet && (
      <>
        {onRename && (
          <IconButton
            icon={Pencil}
            label={`Rename ${each}`}
            onClick={() => openDialog(<RenameDialog from={each} names={names} onRename={(to) => onRename(each, to)} />)}
          />
        )}
        <IconButton icon={X} label={`Remove ${each}`} onClick={() => onSet(each, false)} />
      </>
    );

  return (
    <section className="entries stack" aria-label={title}>
      <div className="field">
        <h3>{title}</h3>
        {problem && <p className="field-problem">{problem}</p>}
        {help && (
          <p className="field-help">
            <Prose text={help} />
          </p>
        )}
      </div>
      <div ref={list} className="stack">
        {names.map((each) => (
          <div key={each}>{children(each, buttons(each))}</div>
        ))}
      </div>
      {onSet && (
        <div className="row">
          <Input
            aria-label={`New name in ${title}`}
            placeholder="Name"
            value={typed}
            onChange={setTyped}
            onKeyDown={(e) => {
              if (e.key === 'Enter') {
                e.preventDefault();
                add();
              }
            }}
          />
          <Button icon={Plus} disabled={!usable} onClick={add}>
            Add
          </Button>
        </div>
      )}
    </section>
  );
}

interface Tree {
  [name: string]: string | Tree;
}

function withEntry(tree: Tree, name: string, value: Tree[string] | undefined): Tree {
  return Object.fromEntries(
    Object.entries({ ...tree, [name]: value }).filter((entry): entry is [string, Tree[string]] => entry[1] !== undefined),
  );
}

interface BranchProps {
  descriptor: Descriptor;
  groupId: string;
  tree: Tree;
  problem?: string;
  onChange?: (tree: Tree) => void;
}

function Branch({ descriptor, groupId, tree, problem, onChange }: BranchProps) {
  const leaf = (d: Descriptor, label: string, of: Tree, key: string, set?: (tree: Tree) => void, aside?: ReactNode) => (
    <Field key={key} label={label} help={aside ? undefined : d.description} aside={aside}>
      {(c) => (
        <PropertyControl
          {...c}
          descriptor={d}
          groupId={groupId}
          value={typeof of[key] === 'string' ? of[key] : ''}
          onChange={set && ((text) => set(withEntry(of, key, text)))}
        />
      )}
    </Field>
  );
  const branchOf = (value?: Tree[string]) => (typeof value === 'object' ? value : {});
  return (
    <Entries
      title={descriptor.displayName}
      help={descriptor.description}
      problem={problem}
      names={Object.keys(tree)}
      onRename={(from, to) =>
        onChange?.(Object.fromEntries(Object.entries(tree).map(([name, value]) => [name === from ? to : name, value])))
      }
      onSet={
        onChange && ((name, present) => onChange(withEntry(tree, name, present ? (descriptor.fields ? {} : '') : undefined)))
      }
    >
      {(name, remove) => {
        if (!descriptor.fields) return leaf(descriptor, name, tree, name, onChange, remove);
        const entry = branchOf(tree[name]);
        const set = onChange && ((changed: Tree) => onChange(withEntry(tree, name, changed)));
        return (
          <div className="stack">
            <div className="row">
              <h3 className="grow cut">{name}</h3>
              {remove}
            </div>
            {descriptor.fields.map((d) =>
              d.map ? (
                <Branch
                  key={d.key}
                  descriptor={d}
                  groupId={groupId}
                  tree={branchOf(entry[d.key])}
                  onChange={set && ((inner) => set(withEntry(entry, d.key, inner)))}
                />
              ) : (
                leaf(d, d.displayName, entry, d.key, set)
              ),
            )}
          </div>
        );
      }}
    </Entries>
  );
}

/** A property whose entries have fields of their own. The API has it as one JSON text. */
export function Nested({
  value,
  onChange,
  ...rest
}: Pick<ControlProps, 'descriptor' | 'groupId' | 'value' | 'onChange'> & { problem?: string }) {
  const tree = value.startsWith('{') ? (JSON.parse(value) as Tree) : {};
  return (
    <Branch
      {...rest}
      tree={tree}
      onChange={onChange && ((changed) => onChange(Object.keys(changed).length ? JSON.stringify(changed) : ''))}
    />
  );
}
