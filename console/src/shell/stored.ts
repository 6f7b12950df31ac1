/** What this browser remembers. Its storage may be full or forbidden, which loses only that. */

import { useCallback, useState } from 'react';

function read<T>(key: string, fallback: T): T {
  try {
    return (JSON.parse(localStorage.getItem(key) ?? 'null') as T | null) ?? fallback;
  } catch {
    return fallback;
  }
}

export function useStored<T>(name: string, fallback: T): [T, (value: T) => void] {
  const key = `ogham.${name}`;
  const [value, setValue] = useState(() => read(key, fallback));
  const store = useCallback(
    (next: T) => {
      setValue(next);
      try {
        localStorage.setItem(key, JSON.stringify(next));
      } catch (error) {
        console.warn(`Cannot remember ${key}.`, error);
      }
    },
    [key],
  );
  return [value, store];
}
