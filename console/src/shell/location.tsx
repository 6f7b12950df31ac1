/** The address is /console/{page}, with the page's state in its query string. */

import { useMemo, useSyncExternalStore, type ComponentProps, type ReactNode } from 'react';

export type PageName = 'query' | 'explore' | 'load' | 'datasources' | 'operations';

export function addressOf(
  page: PageName,
  state: Record<string, string> | URLSearchParams = {},
): string {
  const search = new URLSearchParams(state).toString();
  return `/console/${page}${search && '?'}${search}`;
}

export function navigate(address: string, { replace = false } = {}): void {
  history[replace ? 'replaceState' : 'pushState'](null, '', address);
  dispatchEvent(new PopStateEvent('popstate'));
}

function subscribe(onChange: () => void): () => void {
  addEventListener('popstate', onChange);
  return () => removeEventListener('popstate', onChange);
}

export function usePageName(): string {
  return useSyncExternalStore(subscribe, () => location.pathname.split('/')[2] || 'query');
}

export function useSearch(): URLSearchParams {
  const search = useSyncExternalStore(subscribe, () => location.search);
  return useMemo(() => new URLSearchParams(search), [search]);
}

export function Link({ href, ...props }: ComponentProps<'a'> & { href: string }): ReactNode {
  return (
    <a
      {...props}
      href={href}
      onClick={(event) => {
        const wantsAnotherTab = event.ctrlKey || event.metaKey || event.shiftKey;
        if (wantsAnotherTab) return;
        event.preventDefault();
        navigate(href);
      }}
    />
  );
}
