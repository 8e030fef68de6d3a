import type { Completion, CompletionContext } from '@codemirror/autocomplete';
import { snippetCompletion } from '@codemirror/autocomplete';
import { EditorState } from '@codemirror/state';
import { Decoration, MatchDecorator, ViewPlugin, type ViewUpdate } from '@codemirror/view';
import { api, queries } from '../api/client';
import { fetchItem } from '../api/items';

interface ExpressionFunction {
  name: string;
  subject: boolean;
  arguments?: string[];
}

const remembered = <T>(key: string[], queryFn: () => Promise<T>, staleTime: number) =>
  queries.fetchQuery({ queryKey: key, queryFn, staleTime });

async function functions(subject: boolean): Promise<Completion[]> {
  const all = await remembered(
    ['functions'],
    () => api.get<{ functions: ExpressionFunction[] }>('/penstock/expression-functions'),
    Infinity,
  );
  return all.functions
    .filter((f) => f.subject === subject)
    .map((f) =>
      snippetCompletion(`${f.name}(${f.arguments?.length ? '${}' : ''})`, {
        label: f.name,
        detail: `(${f.arguments?.join(', ') ?? ''})`,
      }),
    );
}

/** The parameters of a group, of its context and of the groups around it. */
async function parameters(groupId: string | undefined): Promise<Completion[]> {
  if (!groupId) return [];
  const { component: group } = await fetchItem({ kind: 'group', id: groupId });
  const ids = [...new Set([group.ownParameters?.id, group.parameterContext?.id])].filter((id) => id !== undefined);
  const contexts = await Promise.all(ids.map((id) => fetchItem({ kind: 'context', id })));
  const own = contexts
    .flatMap((context) => context.component.parameters ?? [])
    .map(({ parameter }) => ({ label: parameter.name, detail: parameter.value ?? '' }));
  return [...own, ...(await parameters(group.parentGroupId)).filter((outer) => !own.some((p) => p.label === outer.label))];
}

const attributes = [
  'filename',
  'path',
  'uuid',
  'fileSize',
  'mime.type',
  'record.count',
  'error.message',
  'fragment.index',
  'entryDate',
];

function insideExpression(before: string) {
  let depth = 0;
  for (const [mark] of before.matchAll(/[$#]\{|\}/g)) depth = mark === '}' ? Math.max(0, depth - 1) : depth + 1;
  return depth > 0;
}

const marks = new MatchDecorator({
  regexp: /[$#]\{(?:[^{}]|\{[^{}]*\})*\}/g,
  decoration: ([text]) => Decoration.mark({ class: text.startsWith('$') ? 'expression' : 'parameter' }),
});

const highlighting = ViewPlugin.define(
  (view) => ({
    decorations: marks.createDeco(view),
    update(update: ViewUpdate) {
      this.decorations = marks.updateDeco(update, this.decorations);
    },
  }),
  { decorations: (plugin) => plugin.decorations },
);

/** Highlights and completes #{parameters} and, if the property takes them, ${expressions}. */
export function expressionSupport(groupId: string, takesExpressions: boolean) {
  async function autocomplete(context: CompletionContext) {
    const word = context.matchBefore(/(#\{|\$\{\s*|:\s*)[\w.-]*/);
    if (!word) return null;
    const from = context.pos - (/[\w.-]*$/.exec(word.text)?.[0].length ?? 0);
    const offer = (options: Completion[]) => ({ from, options, validFor: /^[\w.-]*$/ });
    if (word.text.startsWith('#')) {
      const closing = context.state.sliceDoc(context.pos, context.pos + 1) === '}' ? '' : '}';
      const found = await remembered(['parameters', groupId], () => parameters(groupId), 2000);
      return offer(found.map((p) => ({ ...p, apply: p.label + closing })));
    }
    if (!takesExpressions || !insideExpression(context.state.sliceDoc(0, context.pos))) return null;
    if (word.text.startsWith(':')) return offer(await functions(false));
    return offer([...attributes.map((label) => ({ label, detail: 'attribute', boost: 1 })), ...(await functions(true))]);
  }
  const data = [{ autocomplete }];
  return [highlighting, EditorState.languageData.of(() => data)];
}
