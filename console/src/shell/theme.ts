import { createContext, useLayoutEffect, useSyncExternalStore } from 'react';
import { useStored } from './stored';

export type Theme = 'light' | 'dark';

/** For what is drawn on a canvas, which CSS does not repaint. */
export const ThemeContext = createContext<Theme>('light');

const prefersDark = matchMedia('(prefers-color-scheme: dark)');

function subscribe(onChange: () => void): () => void {
  prefersDark.addEventListener('change', onChange);
  return () => prefersDark.removeEventListener('change', onChange);
}

/** The system's theme, unless the user has chosen the other. */
export function useTheme(): [Theme, () => void] {
  const system = useSyncExternalStore(subscribe, () => (prefersDark.matches ? 'dark' : 'light'));
  const [chosen, choose] = useStored<Theme | null>('theme', null);
  const theme = chosen ?? system;
  useLayoutEffect(() => {
    document.documentElement.style.colorScheme = theme;
  }, [theme]);
  const other = theme === 'dark' ? 'light' : 'dark';
  return [theme, () => choose(other === system ? null : other)];
}
