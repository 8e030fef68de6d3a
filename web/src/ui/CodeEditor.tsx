import { acceptCompletion, autocompletion } from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { Annotation, Compartment, EditorState, type Extension } from '@codemirror/state';
import { EditorView, keymap, placeholder as showPlaceholder } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import { useEffect, useEffectEvent, useRef, type CSSProperties } from 'react';
import type { Labelled } from './Field';

interface Props extends Labelled {
  value: string;
  onChange?: (value: string) => void;
  placeholder?: string;
  /** The least height, in lines. With 1, Enter submits the form and Shift+Enter breaks the line. */
  rows?: number;
  /** A language, completions and the like. Keep it the same between renders. */
  extensions?: Extension;
}

const colours = HighlightStyle.define([
  { tag: [tags.keyword, tags.typeName], color: 'var(--accent)' },
  { tag: tags.string, color: 'var(--good)' },
  { tag: [tags.number, tags.bool, tags.null], color: 'var(--warn)' },
  { tag: tags.comment, color: 'var(--muted)' },
]);
const settings = new Compartment();
const fromOutside = Annotation.define<true>();

function submit(view: EditorView) {
  view.dom.closest('form')?.requestSubmit();
  return true;
}

/** Without onChange it only shows. */
export function CodeEditor({ value, onChange, placeholder = '', rows = 1, extensions, ...control }: Props) {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const changed = useEffectEvent((text: string) => onChange?.(text));
  const { 'aria-label': label = '', 'aria-describedby': help = '', 'aria-invalid': invalid = false } = control;
  const readOnly = !onChange;

  useEffect(() => {
    const editor = new EditorView({
      parent: parent.current ?? undefined,
      extensions: [
        // Any other separator would turn the carriage returns in a value into line feeds.
        EditorState.lineSeparator.of('\n'),
        history(),
        autocompletion({ icons: false }),
        settings.of([]),
        keymap.of([{ key: 'Tab', run: acceptCompletion }, { key: 'Mod-Enter', run: submit }, ...defaultKeymap, ...historyKeymap]),
        syntaxHighlighting(colours),
        EditorView.lineWrapping,
        EditorView.updateListener.of((update) => {
          if (update.docChanged && !update.transactions.some((t) => t.annotation(fromOutside)))
            changed(update.state.doc.toString());
        }),
      ],
    });
    view.current = editor;
    return () => editor.destroy();
  }, []);

  useEffect(() => {
    view.current?.dispatch({
      effects: settings.reconfigure([
        extensions ?? [],
        placeholder ? showPlaceholder(placeholder) : [],
        rows === 1 ? keymap.of([{ key: 'Enter', run: submit }]) : [],
        EditorState.readOnly.of(readOnly),
        EditorView.contentAttributes.of({ 'aria-label': label, 'aria-describedby': help, 'aria-invalid': String(invalid) }),
      ]),
    });
  }, [extensions, placeholder, rows, readOnly, label, help, invalid]);

  useEffect(() => {
    const editor = view.current;
    if (!editor || editor.state.doc.toString() === value) return;
    editor.dispatch({ changes: { from: 0, to: editor.state.doc.length, insert: value }, annotations: fromOutside.of(true) });
  }, [value]);

  return <div ref={parent} className="editor" style={{ '--rows': rows } as CSSProperties} />;
}
