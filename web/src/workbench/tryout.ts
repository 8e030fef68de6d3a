import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { api } from '../api/client';
import { fieldsOf, propertiesOf, propertyKey, same } from '../edit/fields';
import { useSettled, type Draft } from '../forms/draft';
import type { Column, Records } from '../inspect/api';
import type { Sample } from './samples';

export interface Result {
  routes: (Records & { name: string })[];
  tables: { name: string; columns: Column[] }[];
  warnings: string[];
  problems: { route?: string; message: string }[];
  error?: string;
  millis: number;
}

/** The properties, other than queries, that the form has changed and not applied. */
function unapplied(draft: Draft) {
  const saved = fieldsOf(draft.item);
  const descriptors = { ...propertiesOf(draft.item).descriptors, ...propertiesOf(draft.preview).descriptors };
  return Object.fromEntries(
    Object.values(descriptors)
      .filter((d) => d.map !== 'queries' && !same(saved[propertyKey(d)], draft.fields[propertyKey(d)]))
      .map((d) => [d.map ? `${d.map}.${d.entry}` : d.key, draft.text(propertyKey(d))]),
  );
}

/** Runs queries on a sample once the typing pauses. The last result stays until there is a new one. */
export function useTryout(draft: Draft, sample: Sample | undefined, queries: Record<string, string>, limit: number) {
  const typed = JSON.stringify({ queries, properties: unapplied(draft) });
  const settled = useSettled(typed, 250);
  const query = useQuery({
    queryKey: ['data', 'tryout', draft.item.id, draft.item.revision.version, sample?.key, settled, limit],
    queryFn: ({ signal }) =>
      api.post<Result>(
        '/penstock/query',
        { ...sample?.tryout, ...(JSON.parse(settled) as object), processorId: draft.item.id, limit },
        signal,
      ),
    enabled: !!sample && Object.keys(queries).length > 0,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return { result: query.data, refusal: query.error?.message, behind: typed !== settled || query.isFetching };
}

/** What is wrong, apart from what one query is to blame for. */
export function troubleOf({ result, refusal }: ReturnType<typeof useTryout>) {
  return refusal ?? result?.error ?? result?.problems.find((problem) => !problem.route)?.message;
}
