import {
  Activity,
  ChartArea,
  Database,
  LogOut,
  Moon,
  SearchX,
  SquareTerminal,
  Sun,
  Unplug,
  Upload,
  type LucideIcon,
} from 'lucide-react';
import { lazy, Suspense, useEffect, type ComponentType, type ReactNode } from 'react';
import { useAction } from '../api/live';
import { signOut } from '../api/session';
import { Button, IconButton } from '../ui/controls';
import { Empty } from '../ui/status';
import { addressOf, Link, usePageName, type PageName } from './location';
import logo from './logo.svg';
import { PageBoundary } from './PageBoundary';
import { UserContext, useServer } from './server';
import { SignIn } from './SignIn';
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

function SignOut({ user }: { user: string }): ReactNode {
  const signingOut = useAction(signOut);
  return (
    <Button
      icon={LogOut}
      aria-label={`Sign out ${user}`}
      title="Sign out"
      onClick={() => signingOut.mutate()}
    >
      {user}
    </Button>
  );
}

export function App(): ReactNode {
  const [theme, toggleTheme] = useTheme();
  const { session, version, isGone } = useServer();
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
        <span className="server" data-gone={isGone}>
          {location.host} {version && `· ${version}`}
        </span>
        {session?.authentication && session.user && <SignOut user={session.user} />}
        <IconButton
          icon={theme === 'dark' ? Sun : Moon}
          label={theme === 'dark' ? 'Use the light theme' : 'Use the dark theme'}
          onClick={toggleTheme}
        />
      </header>
      {isGone && (
        <p className="outage" role="alert">
          <Unplug /> The server cannot be reached, so what you see may be out of date. Trying again…
        </p>
      )}
      <main>
        {session?.user === null && <SignIn />}
        {session?.user && (
          <UserContext key={session.user} value={session.user}>
            <PageBoundary key={name}>
              <Suspense>
                {current ? (
                  <current.Content />
                ) : (
                  <Empty icon={SearchX} title="There is no such page" />
                )}
              </Suspense>
            </PageBoundary>
          </UserContext>
        )}
      </main>
    </ThemeContext>
  );
}
