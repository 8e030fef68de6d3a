import { Boxes, Funnel, LogIn, LogOut, StickyNote } from 'lucide-react';
import { memo, useState, type ComponentProps } from 'react';
import { useTypes } from '../api/items';
import type { DocumentedType } from '../api/types';
import { Input } from '../ui/Field';
import { stepFocus } from '../ui/keys';
import { Empty } from '../ui/Text';
import { attempt } from '../ui/toast';
import { addBox, type Addition } from './actions';
import { itemsOn, useBoard } from './boardState';
import { TypeIcon } from './TypeIcon';

export const dragType = 'application/x-penstock-addition';

const shapes = [
  { kind: 'group', label: 'Group', Icon: Boxes, name: 'Group' },
  { kind: 'input', label: 'Input', Icon: LogIn, name: 'in' },
  { kind: 'output', label: 'Output', Icon: LogOut, name: 'out' },
  { kind: 'funnel', label: 'Funnel', Icon: Funnel, name: undefined },
  { kind: 'label', label: 'Label', Icon: StickyNote, name: undefined },
] as const;

/** Two boxes with one name could not be told apart in lists. */
function named(addition: Addition): Addition {
  const taken = new Set(itemsOn(useBoard.getState()).map((item) => item.component.name));
  let name = addition.name;
  for (let n = 2; name && taken.has(name); n++) name = `${addition.name} ${n}`;
  return { ...addition, name };
}

const addType = ({ type, name }: DocumentedType): Addition => ({ kind: 'processor', type, name });

function Offer({ addition, ...button }: { addition: Addition } & ComponentProps<'button'>) {
  return (
    <button
      type="button"
      draggable
      {...button}
      onDragStart={(e) => e.dataTransfer.setData(dragType, JSON.stringify(named(addition)))}
      onClick={() => attempt(() => addBox(named(addition)))}
    />
  );
}

/** Those that have every word, with the best match of the name first. */
export function matching(types: DocumentedType[], search: string) {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const closeness = ({ name }: DocumentedType) => {
    const at = name.toLowerCase().indexOf(words.join(''));
    return at === 0 ? name.length : at > 0 ? 100 : 200;
  };
  const found = types.filter((t) =>
    words.every((word) => [t.name, t.description, ...(t.tags ?? [])].join(' ').toLowerCase().includes(word)),
  );
  return words.length ? found.sort((a, b) => closeness(a) - closeness(b)) : found;
}

function commonTags(types: DocumentedType[]) {
  const uses = Map.groupBy(
    types.flatMap((t) => t.tags ?? []),
    (tag) => tag,
  );
  return [...uses]
    .sort((a, b) => b[1].length - a[1].length)
    .slice(0, 12)
    .map(([tag]) => tag)
    .sort();
}

export const Palette = memo(function Palette({ inRoot }: { inRoot: boolean }) {
  const types = useTypes('processor');
  const [search, setSearch] = useState('');
  const [tag, setTag] = useState('');
  const shown = matching(types ?? [], search).filter((t) => !tag || t.tags?.includes(tag));
  return (
    <nav className="palette" aria-label="Palette">
      <div className="shapes">
        {shapes.map(({ kind, label, Icon, name }) => {
          const useless = inRoot && (kind === 'input' || kind === 'output');
          return (
            <Offer
              key={kind}
              addition={{ kind, name }}
              disabled={useless}
              title={useless ? 'Ports belong inside a group' : undefined}
              aria-label={`Add ${label.toLowerCase()}`}
            >
              <Icon aria-hidden />
              {label}
            </Offer>
          );
        })}
      </div>
      <div className="palette-types" onKeyDown={(e) => stepFocus(e, 'input, .offer')}>
        <Input
          id="palette-search"
          type="search"
          aria-label="Find a processor"
          placeholder="Find a processor"
          value={search}
          onChange={setSearch}
          onKeyDown={(e) => {
            const [first] = shown;
            if (e.key === 'Escape') e.currentTarget.blur();
            if (e.key !== 'Enter' || !first || !search) return;
            attempt(() => addBox(named(addType(first))));
            setSearch('');
          }}
        />
        <div
          className="tags"
          role="group"
          aria-label="Tags"
          onKeyDown={(e) => stepFocus(e, 'button', ['ArrowLeft', 'ArrowRight'])}
        >
          {commonTags(types ?? []).map((t, i) => (
            <button
              key={t}
              type="button"
              className={`badge ${t === tag ? 'accent' : ''}`}
              tabIndex={i ? -1 : 0}
              aria-pressed={t === tag}
              onClick={() => setTag(t === tag ? '' : t)}
            >
              {t}
            </button>
          ))}
        </div>
        <div className="offers">
          {shown.map((t, i) => (
            <Offer
              key={t.type}
              className="offer row"
              tabIndex={i ? -1 : 0}
              addition={addType(t)}
              aria-label={`Add ${t.name}`}
              title={t.description.replaceAll('`', '')}
            >
              <TypeIcon type={t.name} />
              <span className="grow">
                <strong className="cut">{t.name}</strong>
                <span className="muted">{t.description.replaceAll('`', '')}</span>
              </span>
            </Offer>
          ))}
          {types && !shown.length && <Empty>No processor matches.</Empty>}
        </div>
      </div>
    </nav>
  );
});
