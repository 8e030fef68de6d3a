import type { ReactNode } from 'react';

export type Tone = 'good' | 'warn' | 'bad' | 'accent';

export function Badge({ tone, title, children }: { tone?: Tone; title?: string; children: ReactNode }) {
  return (
    <span className={`badge ${tone ?? ''}`} title={title}>
      {children}
    </span>
  );
}

export function Notice({ tone, children }: { tone?: Tone; children: ReactNode }) {
  return (
    <div className={`notice ${tone ?? ''}`} role={tone === 'bad' ? 'alert' : 'status'}>
      {children}
    </div>
  );
}

export function Empty({ children }: { children: ReactNode }) {
  return <p className="empty">{children}</p>;
}

/** Shows the little Markdown that declarations use: code spans, and links as their words. */
export function Prose({ text }: { text: string }) {
  const parts = text.replace(/\[([^\]]+)\]\([^)\s]*\.md[^)\s]*\)/g, '$1').split('`');
  return <>{parts.map((part, i) => (i % 2 ? <code key={i}>{part}</code> : part))}</>;
}

/** Shows a query's data once it is there, and until then that it loads or why it failed. */
export function Loaded<T>({ query, children }: { query: { data?: T; error: Error | null }; children: (data: T) => ReactNode }) {
  if (query.data !== undefined) return children(query.data);
  return query.error ? <Notice tone="bad">{query.error.message}</Notice> : <Empty>Loading…</Empty>;
}
