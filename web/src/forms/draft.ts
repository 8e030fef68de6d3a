import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import { create } from 'zustand';
import { api } from '../api/client';
import { asItem, pathOf, type Item } from '../api/items';
import type { Entity } from '../api/types';
import { change } from '../edit/edits';
import { clashes, componentOf, fieldsOf, pick, same, type Fields } from '../edit/fields';
import { may } from '../shell/session';

/** The fields that were typed, and what each was when the typing began. */
interface Typed {
  before: Fields;
  after: Fields;
}

/** Unapplied changes by item. They outlast the form, so a click elsewhere loses nothing. */
export const useDrafts = create<Record<string, Typed | undefined>>(() => ({}));

addEventListener('beforeunload', (e) => {
  if (Object.values(useDrafts.getState()).some(Boolean)) e.preventDefault();
});

export interface Draft {
  /** The item as it is saved, and as it would be with the changes. */
  item: Item;
  preview: Item;
  /** Why the server would not take the changes at all. */
  refusal?: string;
  fields: Fields;
  text: (key: string) => string;
  /** Sets a field. A null clears it. */
  set: (key: string, value: unknown) => void;
  editable: boolean;
  dirty: boolean;
  /** The changed fields that someone else has changed too. */
  clashing: string[];
  settle: (key: string, keep: 'mine' | 'theirs') => void;
  apply: () => Promise<Item>;
  discard: () => void;
}

export function useSettled<T>(value: T, delay: number) {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), delay);
    return () => clearTimeout(timer);
  }, [value, delay]);
  return settled;
}

function usePreview(item: Item, after: Fields | undefined) {
  const settled = useSettled(after, 200);
  const checked = !!after && !!settled && ['processor', 'service', 'connection'].includes(item.kind);
  const { data, error } = useQuery({
    queryKey: ['flow', 'validation', item.id, settled],
    queryFn: ({ signal }) =>
      api.post<Entity>(
        `/penstock${pathOf(item)}/validation`,
        { component: componentOf(item.kind, item.id, settled ?? {}) },
        signal,
      ),
    enabled: checked,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return { preview: checked && data ? asItem(item.kind, data) : item, refusal: checked ? error?.message : undefined };
}

export function useDraft(item: Item): Draft {
  const typed = useDrafts((drafts) => drafts[item.id]);
  const saved = fieldsOf(item);
  const fields = { ...saved, ...typed?.after };

  function update(edit: (typed: Typed) => Typed) {
    useDrafts.setState((drafts) => {
      const { before, after } = edit(drafts[item.id] ?? { before: {}, after: {} });
      const keys = Object.keys(after).filter((key) => !same(after[key], saved[key]));
      return { [item.id]: keys.length ? { before: pick(before, keys), after: pick(after, keys) } : undefined };
    });
  }

  const set = (key: string, value: unknown) =>
    update(({ before, after }) => ({ before: { ...pick(saved, [key]), ...before }, after: { ...after, [key]: value } }));

  async function apply() {
    if (!typed) return item;
    const result = await change(item, typed.before, typed.after);
    // What was typed while the request was under way is still to be applied.
    useDrafts.setState((drafts) => {
      const { after = {} } = drafts[item.id] ?? {};
      const later = Object.keys(after).filter((key) => !same(after[key], typed.after[key]));
      return { [item.id]: later.length ? { before: pick(fieldsOf(result), later), after: pick(after, later) } : undefined };
    });
    return result;
  }

  return {
    item,
    ...usePreview(item, typed?.after),
    fields,
    text: (key) => String((fields[key] as string | number | undefined) ?? ''),
    set,
    editable: may('edit'),
    dirty: !!typed,
    clashing: typed ? clashes(saved, typed.before, typed.after) : [],
    settle: (key, keep) =>
      keep === 'theirs'
        ? set(key, saved[key])
        : update(({ before, after }) => ({ before: { ...before, ...pick(saved, [key]) }, after })),
    apply,
    discard: () => useDrafts.setState({ [item.id]: undefined }),
  };
}
