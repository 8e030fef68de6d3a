import type { LucideIcon } from 'lucide-react';
import { useLayoutEffect, useRef } from 'react';
import { create } from 'zustand';
import { stepFocus } from './keys';
import { attempt } from './toast';

export interface MenuEntry {
  label: string;
  icon: LucideIcon;
  keys?: string;
  run: () => unknown;
}

const useMenu = create<{ x: number; y: number; entries: MenuEntry[] }>(() => ({ x: 0, y: 0, entries: [] }));

/** Opens a menu at a point of the window, or below an element. */
export function openMenu(at: { x: number; y: number } | Element, entries: MenuEntry[]) {
  const box = at instanceof Element ? at.getBoundingClientRect() : { left: at.x, bottom: at.y };
  useMenu.setState({ x: box.left, y: box.bottom + 2, entries });
}

export function Menu() {
  const { x, y, entries } = useMenu();
  const ref = useRef<HTMLDivElement>(null);
  const opener = useRef<Element>(null);
  const close = () => useMenu.setState({ entries: [] });
  const leave = () => {
    if (opener.current instanceof HTMLElement) opener.current.focus();
    close();
  };

  useLayoutEffect(() => {
    const menu = ref.current;
    if (!menu) return;
    opener.current = document.activeElement;
    menu.showPopover();
    menu.style.left = `${Math.min(x, innerWidth - menu.offsetWidth - 8)}px`;
    menu.style.top = `${Math.min(y, innerHeight - menu.offsetHeight - 8)}px`;
    menu.querySelector('button')?.focus();
    // A popover's own dismissal would close it on the release of the button that opened it.
    const outside = (e: Event) => menu.contains(e.target as Node) || close();
    addEventListener('pointerdown', outside, true);
    return () => removeEventListener('pointerdown', outside, true);
  }, [x, y, entries]);

  if (!entries.length) return null;
  return (
    <div
      ref={ref}
      className="menu"
      role="menu"
      popover="manual"
      onKeyDown={(e) => {
        e.stopPropagation();
        if (e.key === 'Escape' || e.key === 'Tab') leave();
        else stepFocus(e, 'button');
      }}
    >
      {entries.map(({ label, icon: Icon, keys, run }) => (
        <button
          key={label}
          role="menuitem"
          aria-label={label}
          onClick={() => {
            leave();
            attempt(run);
          }}
        >
          <Icon aria-hidden />
          <span className="grow">{label}</span>
          {keys && <kbd>{keys}</kbd>}
        </button>
      ))}
    </div>
  );
}
