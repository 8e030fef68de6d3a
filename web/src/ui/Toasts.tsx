import { X } from 'lucide-react';
import { useEffect, useRef } from 'react';
import { Button, IconButton } from './Button';
import { dismiss, useToasts } from './toast';

export function Toasts() {
  const toasts = useToasts();
  const ref = useRef<HTMLDivElement>(null);
  // Showing it anew lifts it above any dialog.
  useEffect(() => {
    ref.current?.hidePopover();
    ref.current?.showPopover();
  }, [toasts]);
  return (
    <div ref={ref} className="toasts" popover="manual" aria-live="polite">
      {toasts.map((t) => (
        <div key={t.text} className={`toast row ${t.failed ? 'bad' : ''}`} role={t.failed ? 'alert' : undefined}>
          <span className="grow">{t.text}</span>
          {t.action && (
            <Button
              onClick={() => {
                dismiss(t);
                t.action?.run();
              }}
            >
              {t.action.label}
            </Button>
          )}
          <IconButton icon={X} label="Dismiss" onClick={() => dismiss(t)} />
        </div>
      ))}
    </div>
  );
}
