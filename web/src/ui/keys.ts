import type { KeyboardEvent as ReactKeyboardEvent } from 'react';

const mac = navigator.userAgent.includes('Mac');

/** Spells keys such as "Mod+Z" for this platform. */
export const spell = (keys: string) => keys.replace('Mod', mac ? '⌘' : 'Ctrl');

/** Names a key press the way shortcuts are declared. */
export function pressed(e: KeyboardEvent) {
  const symbol = /^[^a-z]$/i.test(e.key);
  const key = e.key === 'Backspace' ? 'Delete' : e.key.length === 1 ? e.key.toUpperCase() : e.key;
  return [(e.ctrlKey || e.metaKey) && 'Mod', e.altKey && 'Alt', e.shiftKey && !symbol && 'Shift', key].filter(Boolean).join('+');
}

/** Lets the arrow keys move the focus among the matching elements inside the event's listener. */
export function stepFocus(e: ReactKeyboardEvent, selector: string, [back, forth] = ['ArrowUp', 'ArrowDown']) {
  if (e.key !== back && e.key !== forth) return;
  e.preventDefault();
  const all = [...e.currentTarget.querySelectorAll<HTMLElement>(selector)];
  const at = all.indexOf(document.activeElement as HTMLElement);
  all.at((at + (e.key === forth ? 1 : -1)) % all.length)?.focus();
}
