const root = document.documentElement;

/** The theme is the system's until the user chooses one. */
export function restoreTheme() {
  const chosen = localStorage.getItem('penstock.theme');
  if (chosen) root.dataset.theme = chosen;
}

export function switchTheme() {
  const dark = root.dataset.theme ? root.dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  root.dataset.theme = dark ? 'light' : 'dark';
  localStorage.setItem('penstock.theme', root.dataset.theme);
}
