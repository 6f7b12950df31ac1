/** How things stand: waiting, failed, empty, and figures. */

import type { UseQueryResult } from '@tanstack/react-query';
import { CircleAlert, Database, TriangleAlert, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { ApiError } from '../api/http';
import { addressOf, Link } from '../shell/location';

export type Tone = 'good' | 'warn' | 'bad' | 'plain';

export function Badge(props: { tone?: Tone; children: ReactNode }): ReactNode {
  return <span className={`badge ${props.tone ?? 'plain'}`}>{props.children}</span>;
}

export function Failure({ error }: { error: Error | string | null | undefined }): ReactNode {
  if (!error) return null;
  return (
    <p className="notice" role="alert">
      <CircleAlert /> {typeof error === 'string' ? error : error.message}
    </p>
  );
}

export function Warning({ children }: { children: ReactNode }): ReactNode {
  return (
    <p className="notice warn">
      <TriangleAlert /> <span>{children}</span>
    </p>
  );
}

export function Empty(props: { icon: LucideIcon; title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <props.icon />
      <h2>{props.title}</h2>
      {props.children}
    </div>
  );
}

export function NoDatasources(): ReactNode {
  return (
    <Empty icon={Database} title="No datasources yet">
      <p>Drop a file, or name a URL, an S3 prefix or a Kafka topic.</p>
      <Link className="button primary" href={addressOf('load')}>
        Load data
      </Link>
    </Empty>
  );
}

interface LoadedProps<T> {
  query: UseQueryResult<T>;
  children: (data: T) => ReactNode;
}

/** The last answer stays through an outage, of which the banner tells. */
export function Loaded<T>({ query: { data, error }, children }: LoadedProps<T>): ReactNode {
  if (data === undefined) {
    return error ? <Failure error={error} /> : <p className="waiting">Loading…</p>;
  }
  const isOutage = error instanceof ApiError && error.status === 0;
  return (
    <>
      {!isOutage && <Failure error={error} />}
      {children(data)}
    </>
  );
}

export function Card(props: {
  title: string;
  actions?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <section className="card" aria-label={props.title}>
      <header>
        <h2 className="clipped">{props.title}</h2>
        {props.actions}
      </header>
      {props.children}
    </section>
  );
}

export function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(facts).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function seriesColour(index: number): string {
  return `var(--series-${index})`;
}

/** A bar of one or more parts, each in the colour of its place. */
export function Meter(props: { label: string; parts: number[]; total: number }): ReactNode {
  const percents = props.parts.map((part) => (props.total > 0 ? (100 * part) / props.total : 0));
  const filled = Math.round(percents.reduce((sum, percent) => sum + percent, 0));
  return (
    <div className="meter" role="meter" aria-label={props.label} aria-valuenow={filled}>
      {percents.map((percent, index) => (
        <span key={index} style={{ width: `${percent}%`, background: seriesColour(index) }} />
      ))}
    </div>
  );
}

export function Legend({ entries }: { entries: ReactNode[] }): ReactNode {
  return (
    <div className="legend">
      {entries.map((entry, index) => (
        <span key={index}>
          <i style={{ background: seriesColour(index) }} />
          {entry}
        </span>
      ))}
    </div>
  );
}
