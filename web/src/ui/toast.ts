import { create } from 'zustand';

export interface Toast {
  text: string;
  failed?: boolean;
  action?: { label: string; run: () => void };
}

export const useToasts = create<Toast[]>(() => []);

export function dismiss(gone: Toast) {
  useToasts.setState((all) => all.filter((t) => t !== gone), true);
}

/** News replaces older news. Errors stay longer, and beside each other. */
export function toast(text: string, more: Omit<Toast, 'text'> = {}) {
  const fresh = { text, ...more };
  useToasts.setState((all) => [...all.filter((t) => t.failed && t.text !== text).slice(-2), fresh], true);
  setTimeout(() => dismiss(fresh), more.failed ? 15_000 : 6000);
}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

/** Runs what a click asked for, and shows why if it fails. */
export function attempt(work: () => unknown) {
  new Promise((resolve) => resolve(work())).catch((e: unknown) => toast(messageOf(e), { failed: true }));
}
