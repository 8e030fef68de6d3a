import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { IconButton } from './Button';
import { stepFocus } from './keys';

interface Props {
  title: string;
  subtitle?: ReactNode;
  actions?: ReactNode;
  wide?: boolean;
  onClose: () => void;
  children: ReactNode;
}

/** A column at the right edge. What scrolls goes in a PanelBody. */
export function Panel({ title, subtitle, actions, wide, onClose, children }: Props) {
  return (
    <aside
      className={`panel ${wide ? 'wide' : ''}`}
      aria-label={title}
      onKeyDown={(e) => {
        if (e.key === 'Escape' && !e.defaultPrevented) onClose();
      }}
    >
      <header className="row">
        <div className="grow">
          <h2 className="cut" title={title}>
            {title}
          </h2>
          {subtitle && <div className="row muted">{subtitle}</div>}
        </div>
        {actions}
        <IconButton icon={X} label="Close panel" onClick={onClose} />
      </header>
      {children}
    </aside>
  );
}

export function PanelBody({ children }: { children: ReactNode }) {
  return <div className="panel-body stack">{children}</div>;
}

export function Tabs<T extends string>({
  tabs,
  current,
  onChange,
}: {
  tabs: readonly T[];
  current: T;
  onChange: (tab: T) => void;
}) {
  return (
    <div className="tabs" role="tablist" onKeyDown={(e) => stepFocus(e, 'button', ['ArrowLeft', 'ArrowRight'])}>
      {tabs.map((tab) => (
        <button
          key={tab}
          type="button"
          role="tab"
          aria-selected={tab === current}
          tabIndex={tab === current ? 0 : -1}
          onClick={() => onChange(tab)}
        >
          {tab}
        </button>
      ))}
    </div>
  );
}
