import { Ban, Check, Hourglass, Play, Square, TriangleAlert } from 'lucide-react';
import { problemsOf, type Item } from '../api/items';
import { useLive } from '../api/live';
import { Badge } from '../ui/Text';

const looks = {
  RUNNING: { word: 'Running', tone: 'good', Icon: Play },
  ENABLED: { word: 'Enabled', tone: 'good', Icon: Check },
  STOPPED: { word: 'Stopped', tone: undefined, Icon: Square },
  FINISHING: { word: 'Finishing', tone: 'warn', Icon: Hourglass },
  DISABLED: { word: 'Disabled', tone: undefined, Icon: Ban },
  INVALID: { word: 'Invalid', tone: 'warn', Icon: TriangleAlert },
} as const;

export function stateOf(item: Item) {
  const { state } = item.component;
  return state !== 'DISABLED' && problemsOf(item).length ? 'INVALID' : state;
}

/** A processor that was stopped, or told to run once, is still in a step. */
export function useFinishing({ kind, id, component }: Item) {
  return useLive((live) => kind === 'processor' && component.state === 'STOPPED' && !!live.status[id]?.activeThreadCount);
}

/** The state in a word and a shape, so that it does not hang on colour. */
export function StateMark({ item, brief }: { item: Item; brief?: boolean }) {
  const state = useFinishing(item) ? 'FINISHING' : stateOf(item);
  if (!state) return null;
  const { word, tone, Icon } = looks[state];
  return (
    <Badge tone={tone} title={problemsOf(item).join('\n') || word}>
      <Icon aria-hidden={!brief} aria-label={word} fill={state === 'RUNNING' || state === 'STOPPED' ? 'currentColor' : 'none'} />
      {!brief && word}
    </Badge>
  );
}

export function StateCounts({
  of,
}: {
  of?: { runningCount?: number; stoppedCount?: number; invalidCount?: number; disabledCount?: number };
}) {
  const counts = [
    ['RUNNING', of?.runningCount],
    ['STOPPED', of?.stoppedCount],
    ['INVALID', of?.invalidCount],
    ['DISABLED', of?.disabledCount],
  ] as const;
  return counts.map(([state, n]) => {
    const { word, tone, Icon } = looks[state];
    return (
      !!n && (
        <Badge key={state} tone={tone} title={`${n} ${word.toLowerCase()}`}>
          <Icon aria-label={word} fill={state === 'RUNNING' || state === 'STOPPED' ? 'currentColor' : 'none'} />
          {n}
        </Badge>
      )
    );
  });
}
