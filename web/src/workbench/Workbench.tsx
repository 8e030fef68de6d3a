import { useMutation } from '@tanstack/react-query';
import { ArrowLeft, Plus, Upload, X } from 'lucide-react';
import { useMemo, useRef, useState, type ReactNode } from 'react';
import { useGet } from '../api/client';
import { asItem, nameOf, pathOf, type Item } from '../api/items';
import type { Entity, GroupFlow, Processor } from '../api/types';
import { namesIn } from '../edit/fields';
import { useDraft, type Draft } from '../forms/draft';
import { Findings } from '../forms/DraftFields';
import { expressionSupport } from '../forms/expressions';
import type { Records } from '../inspect/api';
import { Page, Refresh, WithData } from '../inspect/parts';
import { RecordTable } from '../inspect/RecordTable';
import { go, useRoute } from '../shell/route';
import { Button, IconButton } from '../ui/Button';
import { CodeEditor } from '../ui/CodeEditor';
import { Input, Select } from '../ui/Field';
import { count, plural } from '../ui/format';
import { Badge, Empty, Loaded, Notice } from '../ui/Text';
import { attempt } from '../ui/toast';
import { sqlSupport } from './completion';
import { uploaded, useSamples, type Sample } from './samples';
import { troubleOf, useTryout } from './tryout';
import './workbench.css';

const prefix = 'property/queries:';
const everything = 'select * from FLOWFILE';
const mostRows = 100;

/** An admin types into the processor's form. What anyone else types is only tried. */
function useQueriesOf(draft: Draft) {
  const [tried, setTried] = useState<Record<string, string | null>>({});
  const fields = { ...draft.fields, ...tried };
  return {
    queries: namesIn(fields, prefix).map((name) => [name, fields[prefix + name] as string] as const),
    setQuery: (name: string, text: string | null) =>
      draft.editable ? draft.set(prefix + name, text) : setTried({ ...tried, [prefix + name]: text }),
  };
}

function SamplePicker({
  samples,
  chosen,
  onChoose,
}: {
  samples: Sample[];
  chosen?: Sample;
  onChoose: (sample?: Sample) => void;
}) {
  const file = useRef<HTMLInputElement>(null);
  const all = chosen && !samples.some(({ key }) => key === chosen.key) ? [chosen, ...samples] : samples;
  return (
    <div className="row">
      <Select
        aria-label="Sample"
        disabled={!all.length}
        options={all.length ? all.map(({ key, label }) => ({ value: key, label })) : ['Nothing is queued or recent']}
        value={chosen?.key ?? ''}
        onChange={(key) => onChoose(all.find((sample) => sample.key === key))}
      />
      <Refresh />
      <Button icon={Upload} onClick={() => file.current?.click()}>
        Upload…
      </Button>
      <input
        ref={file}
        type="file"
        aria-label="Sample file"
        hidden
        onChange={({ target }) => {
          const [picked] = target.files ?? [];
          target.value = '';
          if (picked) attempt(() => uploaded(picked).then(onChoose));
        }}
      />
    </div>
  );
}

function Count({ of: { count: all, rows } }: { of: Records }) {
  return (
    <Badge tone={all ? 'good' : undefined}>
      {rows.length < all ? `first ${count(rows.length)} of ${plural(all, 'row')}` : plural(all, 'row')}
    </Badge>
  );
}

interface RouteProps {
  name: string;
  records?: Records;
  problem?: string;
  onRemove?: () => void;
  children?: ReactNode;
}

/** Keeps its last rows, dimmed, while a query is half typed, so that the page does not jump. */
function Route({ name, records, problem, onRemove, children }: RouteProps) {
  const [last, setLast] = useState(records);
  if (records && records !== last) setLast(records);
  return (
    <section className={`route field ${problem ? 'invalid' : ''}`} aria-label={name}>
      <div className="row">
        <h2 className="cut">{name}</h2>
        {records && <Count of={records} />}
        <span className="grow" />
        {onRemove && <IconButton icon={X} label={`Remove ${name}`} onClick={onRemove} />}
      </div>
      {children}
      {problem && (
        <pre className="problem" role="alert">
          {problem}
        </pre>
      )}
      {last && (
        <div className={records ? '' : 'outdated'}>
          <RecordTable label={`Rows of ${name}`} records={last} />
        </div>
      )}
    </section>
  );
}

function NewRoute({ taken, onAdd }: { taken: string[]; onAdd: (name: string) => void }) {
  const [typed, setTyped] = useState('');
  const name = typed.trim();
  return (
    <form
      className="row new-route"
      onSubmit={(e) => {
        e.preventDefault();
        onAdd(name);
        setTyped('');
      }}
    >
      <Input aria-label="Name of a new route" placeholder="Name of a new route" value={typed} onChange={setTyped} />
      <Button type="submit" icon={Plus} disabled={!name || taken.includes(name)}>
        Add
      </Button>
    </form>
  );
}

function Saving({ draft }: { draft: Draft }) {
  const applying = useMutation({ mutationFn: draft.apply, networkMode: 'always' });
  if (!draft.editable)
    return <footer className="bench-foot muted">Only an admin can apply queries. Yours are only tried.</footer>;
  return (
    <>
      <Findings draft={draft} />
      <footer className="bench-foot row">
        <span className={`grow anywhere ${draft.dirty ? (applying.error ? 'bad' : 'warn') : 'muted'}`} role="status">
          {draft.dirty ? (applying.error?.message ?? 'Not applied yet') : 'Saved'}
        </span>
        <Button disabled={!draft.dirty} onClick={draft.discard}>
          Discard
        </Button>
        <Button
          look="primary"
          disabled={!draft.dirty || !!draft.clashing.length || applying.isPending}
          onClick={() => applying.mutate()}
        >
          Apply
        </Button>
      </footer>
    </>
  );
}

function Bench({ group, item }: { group: GroupFlow; item: Item }) {
  const draft = useDraft(item);
  const { queries, setQuery } = useQueriesOf(draft);
  const { samples, loading } = useSamples(group, item.id);
  const [sample, setSample] = useState<Sample>();
  if (!sample && !loading && samples[0]) setSample(samples[0]);

  const reading = useTryout(draft, sample, { input: everything }, mostRows);
  const trial = useTryout(draft, sample, Object.fromEntries(queries.filter(([, text]) => text.trim())), mostRows);
  const [input, tables] = [reading.result?.routes[0], reading.result?.tables];
  const extensions = useMemo(
    () => [
      expressionSupport(group.id, true),
      sqlSupport([{ name: 'FLOWFILE', columns: input?.columns ?? [] }, ...(tables ?? [])]),
    ],
    [group.id, input, tables],
  );
  const names = queries.map(([name]) => name);
  const rowsOf = (name: string) => trial.result?.routes.find((route) => route.name === name);
  const unreadable = troubleOf(reading);
  const trouble = unreadable ? undefined : troubleOf(trial);
  const blamed = names.find((name) => trouble?.includes(`query ${name}:`));
  const problemOf = (name: string) =>
    name === blamed ? trouble?.replace(`query ${name}: `, '') : trial.result?.problems.find((p) => p.route === name)?.message;

  return (
    <div className="bench">
      <section className="bench-input stack" aria-label="Input">
        <SamplePicker samples={samples} chosen={sample} onChoose={setSample} />
        {unreadable && <Notice tone="bad">{unreadable}</Notice>}
        {input ? (
          <>
            <div className="row">
              <h2>FLOWFILE</h2>
              <Count of={input} />
            </div>
            <RecordTable label="Rows of the sample" records={input} />
          </>
        ) : (
          !unreadable && (
            <Empty>
              {loading || sample ? 'Loading…' : 'Upload a sample to see its columns, and what each query makes of it.'}
            </Empty>
          )
        )}
        {tables?.map(({ name, columns }) => (
          <div key={name} className="stack tight">
            <h2>{name}</h2>
            <RecordTable label={`Columns of ${name}`} records={{ columns, rows: [], count: 0 }} />
          </div>
        ))}
      </section>
      <div className="bench-routes" aria-busy={trial.behind}>
        <div className="page-body stack">
          {queries.map(([name, text]) => (
            <Route key={name} name={name} records={rowsOf(name)} problem={problemOf(name)} onRemove={() => setQuery(name, null)}>
              <CodeEditor
                aria-label={`SQL of ${name}`}
                rows={2}
                extensions={extensions}
                value={text}
                onChange={(text) => setQuery(name, text)}
              />
            </Route>
          ))}
          {!names.includes('unmatched') && rowsOf('unmatched') && <Route name="unmatched" records={rowsOf('unmatched')} />}
          {trouble && !blamed && <Notice tone="bad">{trouble}</Notice>}
          {trial.result?.warnings.map((warning) => (
            <Notice key={warning} tone="warn">
              {warning}
            </Notice>
          ))}
          <NewRoute taken={names} onAdd={(name) => setQuery(name, everything)} />
        </div>
        <Saving draft={draft} />
      </div>
    </div>
  );
}

export default function Workbench({ group }: { group: GroupFlow }) {
  const id = useRoute((route) => route.processor) ?? '';
  const query = useGet<Entity<Processor>>(pathOf({ kind: 'processor', id: encodeURIComponent(id) }));
  const item = query.data && asItem('processor', query.data);
  const back = (
    <Button icon={ArrowLeft} onClick={() => go({ item: id })}>
      Back to the canvas
    </Button>
  );
  return (
    <Page title={`SQL workbench${item ? `: ${nameOf(item)}` : ''}`} tools={back}>
      <WithData what="what queries make of a FlowFile">
        <Loaded query={{ data: item, error: query.error }}>{(item) => <Bench key={id} group={group} item={item} />}</Loaded>
      </WithData>
    </Page>
  );
}
