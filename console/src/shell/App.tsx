import { useQueryClient } from '@tanstack/react-query';
import {
  Activity,
  ChartArea,
  Database,
  Moon,
  SearchX,
  SquareTerminal,
  Sun,
  Unplug,
  Upload,
  type LucideIcon,
} from 'lucide-react';
import { lazy, Suspense, useEffect, type ComponentType, type ReactNode } from 'react';
import { fetchStatus } from '../api/cluster';
import { useLive } from '../api/live';
import { IconButton } from '../ui/controls';
import { Empty } from '../ui/status';
import { addressOf, Link, usePageName, type PageName } from './location';
import logo from './logo.svg';
import { PageBoundary } from './PageBoundary';
import { ThemeContext, useTheme } from './theme';
import './shell.css';

interface Page {
  name: PageName;
  title: string;
  Icon: LucideIcon;
  load: () => Promise<{ default: ComponentType }>;
  Content: ComponentType;
}

function page(name: PageName, title: string, Icon: LucideIcon, load: Page['load']): Page {
  return { name, title, Icon, load, Content: lazy(load) };
}

const PAGES = [
  page('query', 'Query', SquareTerminal, () => import('../query/QueryPage')),
  page('explore', 'Explore', ChartArea, () => import('../explore/ExplorePage')),
  page('load', 'Load data', Upload, () => import('../load/LoadPage')),
  page('datasources', 'Datasources', Database, () => import('../datasources/DatasourcesPage')),
  page('operations', 'Operations', Activity, () => import('../operations/OperationsPage')),
];

const PRELOAD_DELAY_MILLIS = 300;

/** The other pages then open at once, and also while the server is away. */
function preloadPages(): () => void {
  const timer = setTimeout(() => {
    void Promise.allSettled(PAGES.map(({ load }) => load()));
  }, PRELOAD_DELAY_MILLIS);
  return () => clearTimeout(timer);
}

function useServer(): { version?: string; trouble: Error | null } {
  const client = useQueryClient();
  const { data, error, isSuccess } = useLive(['status'], fetchStatus);
  useEffect(() => {
    if (!isSuccess) return;
    void client.refetchQueries({ type: 'active', predicate: ({ state }) => state.error !== null });
  }, [client, isSuccess]);
  return { version: data?.oghamVersion, trouble: error };
}

export function App(): ReactNode {
  const [theme, toggleTheme] = useTheme();
  const { version, trouble } = useServer();
  const name = usePageName();
  const current = PAGES.find((each) => each.name === name);
  useEffect(preloadPages, []);
  useEffect(() => {
    document.title = current ? `${current.title} · Ogham` : 'Ogham';
  }, [current]);

  return (
    <ThemeContext value={theme}>
      <header className="masthead">
        <span className="brand">
          <img src={logo} alt="" /> Ogham
        </span>
        <nav aria-label="Pages">
          {PAGES.map(({ name, title, Icon }) => (
            <Link key={name} href={addressOf(name)} aria-current={name === current?.name && 'page'}>
              <Icon /> {title}
            </Link>
          ))}
        </nav>
        <span className="server" data-gone={trouble !== null}>
          {location.host} {version && `· ${version}`}
        </span>
        <IconButton
          icon={theme === 'dark' ? Sun : Moon}
          label={theme === 'dark' ? 'Use the light theme' : 'Use the dark theme'}
          onClick={toggleTheme}
        />
      </header>
      {trouble && (
        <p className="outage" role="alert">
          <Unplug /> The server cannot be reached, so what you see may be out of date. Trying again…
        </p>
      )}
      <main>
        <PageBoundary key={name}>
          <Suspense>
            {current ? <current.Content /> : <Empty icon={SearchX} title="There is no such page" />}
          </Suspense>
        </PageBoundary>
      </main>
    </ThemeContext>
  );
}
