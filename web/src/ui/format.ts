const exact = new Intl.NumberFormat('en');
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });

export const count = (n: number) => exact.format(n);

/** A count for a tight place: exact up to 99,999. */
export const shortCount = (n: number) => (n < 100_000 ? exact : compact).format(n);

export const plural = (n: number, noun: string) => `${count(n)} ${noun}${n === 1 ? '' : 's'}`;

export function bytes(n: number) {
  const step = Math.min(4, Math.floor(Math.log2(Math.max(n, 1)) / 10));
  const scaled = n / 1024 ** step;
  return `${Number(scaled.toFixed(scaled < 10 ? 1 : 0))} ${['B', 'KB', 'MB', 'GB', 'TB'][step]}`;
}

export const rate = (perSecond: number) => `${compact.format(Math.max(perSecond, 0.1))}/s`;

export function dateTime(at: Date | string | number) {
  return new Date(at).toLocaleString('sv');
}
