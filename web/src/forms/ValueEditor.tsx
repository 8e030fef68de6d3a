import { sql } from '@codemirror/lang-sql';
import { useMemo } from 'react';
import type { Descriptor } from '../api/types';
import { CodeEditor } from '../ui/CodeEditor';
import type { Labelled } from '../ui/Field';
import { expressionSupport } from './expressions';

interface Props extends Labelled {
  descriptor: Descriptor;
  groupId: string;
  value: string;
  onChange?: (value: string) => void;
}

const hints: Record<string, string> = { size: 'such as 10 MB', duration: 'such as 30 sec' };

/** The text of a property, with completion. It is a chunk of its own, so that the canvas opens without it. */
export default function ValueEditor({ descriptor: { key, kind, defaultValue }, groupId, ...editor }: Props) {
  const isSql = /^queries$|^sql_.*(query|statement)$|^custom_query$/.test(key);
  const isLong = isSql || /schemas?(_text)?$|specification$|custom_text$/.test(key);
  const extensions = useMemo(
    () => [expressionSupport(groupId, kind.includes('${}')), isSql ? sql() : []],
    [groupId, kind, isSql],
  );
  return <CodeEditor {...editor} rows={isLong ? 3 : 1} placeholder={defaultValue ?? hints[kind]} extensions={extensions} />;
}
