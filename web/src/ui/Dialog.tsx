import { X } from 'lucide-react';
import { createContext, use, useEffect, useRef, useState, type ReactNode } from 'react';
import { create } from 'zustand';
import { Button, IconButton } from './Button';
import { Notice } from './Text';
import { messageOf } from './toast';

const useOpen = create<{ key: number; content: ReactNode }[]>(() => []);
const Closer = createContext(() => {});
let opened = 0;

/** Shows content, which renders a Dialog, above any that are open. */
export function openDialog(content: ReactNode) {
  useOpen.setState((open) => [...open, { key: opened++, content }], true);
}

export const useCloseDialog = () => use(Closer);

export function Dialogs() {
  return useOpen().map(({ key, content }) => (
    <Closer key={key} value={() => useOpen.setState((open) => open.filter((d) => d.key !== key), true)}>
      {content}
    </Closer>
  ));
}

interface Props {
  title: string;
  wide?: boolean;
  /** The main button. The dialog closes when it succeeds, and shows the error when it does not. */
  action?: { label: string; run: () => unknown; disabled?: boolean; danger?: boolean };
  /** Called for the Cancel button, but not for Escape or the cross. */
  onCancel?: () => void;
  /** Stays in view while the rest scrolls. */
  aboveFooter?: ReactNode;
  children: ReactNode;
}

export function Dialog({ title, wide, action, onCancel, aboveFooter, children }: Props) {
  const ref = useRef<HTMLDialogElement>(null);
  const close = useCloseDialog();
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState('');

  useEffect(() => {
    const before = document.activeElement;
    ref.current?.showModal();
    ref.current?.querySelector<HTMLElement>('.dialog-body :is(input, select, textarea):enabled, [type=submit]')?.focus();
    return () => {
      if (before instanceof HTMLElement) before.focus();
    };
  }, []);

  async function submit() {
    if (!action || action.disabled || busy) return;
    setBusy(true);
    try {
      await action.run();
      close();
    } catch (e) {
      setError(messageOf(e));
      setBusy(false);
    }
  }

  return (
    <dialog ref={ref} className={`dialog ${wide ? 'wide' : ''}`} aria-label={title} onClose={close}>
      <form
        onSubmit={(e) => {
          e.preventDefault();
          void submit();
        }}
      >
        <header className="row">
          <h2 className="grow">{title}</h2>
          <IconButton icon={X} label="Close" onClick={close} />
        </header>
        <div className="dialog-body stack">{children}</div>
        {aboveFooter}
        {error && (
          <div className="findings">
            <Notice tone="bad">{error}</Notice>
          </div>
        )}
        {action && (
          <footer className="row">
            <Button
              onClick={() => {
                onCancel?.();
                close();
              }}
            >
              Cancel
            </Button>
            <Button type="submit" look={action.danger ? 'danger' : 'primary'} disabled={busy || action.disabled}>
              {action.label}
            </Button>
          </footer>
        )}
      </form>
    </dialog>
  );
}

/** Asks before something that cannot be undone. */
export function confirm(title: string, text: string, label: string, run: () => unknown) {
  openDialog(
    <Dialog title={title} action={{ label, run, danger: true }}>
      <p>{text}</p>
    </Dialog>,
  );
}
