import { keepPreviousData, useQuery, type UseQueryResult } from '@tanstack/react-query';
import { Code } from 'lucide-react';
import { useMemo, type ReactNode } from 'react';
import { REFRESH_MILLIS } from '../api/live';
import { runSql, type Cell, type Result } from '../api/sql';
import { addressOf, Link } from '../shell/location';
import { Bars } from '../ui/Bars';
import { cellText, formatNumber } from '../ui/format';
import { LineChart, type Lines } from '../ui/LineChart';
import { Card, Loaded } from '../ui/status';
import {
  bucketFor,
  DAY,
  seriesSql,
  topValuesSql,
  totalSql,
  type Bucket,
  type Measure,
  type Scope,
} from './queries';
import type { Filter, Span } from './view';

type TimedResult = Result & { millis: number };

/** A slow query is repeated so rarely that it runs a tenth of the time at most. */
export function usePanelQuery(sql: string, isLive: boolean): UseQueryResult<TimedResult> {
  return useQuery({
    queryKey: ['explore', sql],
    queryFn: async ({ signal }): Promise<TimedResult> => {
      const started = performance.now();
      return { ...(await runSql(sql, signal)), millis: performance.now() - started };
    },
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) =>
      isLive && Math.max(REFRESH_MILLIS, 10 * (state.data?.millis ?? 0)),
  });
}

function SqlLink({ sql }: { sql: string }): ReactNode {
  return (
    <Link className="sql-link" href={addressOf('query', { q: sql })}>
      <Code /> SQL
    </Link>
  );
}

function linesOf(rows: Cell[][], span: Span, { millis }: Bucket, measure: Measure): Lines {
  const points = new Map<number, number | null>();
  if (measure.isAdditive && millis <= DAY) {
    for (let time = Math.floor(span.start / millis) * millis; time < span.end; time += millis)
      points.set(time, 0);
  }
  for (const [time = null, value] of rows) {
    const number = Number(value ?? NaN);
    points.set(Date.parse(cellText(time)), Number.isFinite(number) ? number : null);
  }
  const x = [...points.keys()].sort((a, b) => a - b);
  return {
    x,
    isTime: true,
    series: [{ name: measure.label, values: x.map((time) => points.get(time) ?? null) }],
  };
}

interface PanelProps {
  scope: Scope;
  isLive: boolean;
}

export function TimePanel(
  props: PanelProps & { span: Span; onBrush: (span: Span) => void },
): ReactNode {
  const { scope, isLive, span, onBrush } = props;
  const { measure } = scope;
  const bucket = bucketFor(span);
  const sql = seriesSql(scope, bucket);
  const series = usePanelQuery(sql, isLive);
  const total = usePanelQuery(totalSql(scope), isLive).data?.rows[0]?.[0];
  const rows = series.data?.rows;
  // The rows of an earlier span, which are shown while waiting, must not be padded for this one.
  const padded = series.isPlaceholderData ? null : span;
  const lines = useMemo(
    () => linesOf(rows ?? [], padded ?? { start: 0, end: 0 }, bucket, measure),
    [rows, padded, bucket, measure],
  );

  function brush(from: number, to: number): void {
    const step = Math.min(bucket.millis, DAY);
    onBrush({ start: Math.floor(from / step) * step, end: Math.ceil(to / step) * step });
  }

  return (
    <Card title={`${measure.label} by ${bucket.label}`} actions={<SqlLink sql={sql} />}>
      <output className="total" aria-label="Total" aria-live="off">
        {typeof total === 'number' || typeof total === 'bigint' ? formatNumber(total) : '–'}
      </output>
      <div className="time-chart">
        <Loaded query={series}>
          {() => <LineChart label="Chart over time" lines={lines} onBrush={brush} />}
        </Loaded>
      </div>
    </Card>
  );
}

export function TopValuesPanel(
  props: PanelProps & { column: string; onToggle: (filter: Filter) => void },
): ReactNode {
  const { scope, isLive, column, onToggle } = props;
  const sql = topValuesSql(scope, column);
  const valueOf = (key: Cell): string | null => (key === null ? null : cellText(key));
  const choice = {
    isChosen: (key: Cell) =>
      scope.filters.some(
        (each) => each.column === column && each.value === valueOf(key) && !each.excludes,
      ),
    onToggle: (key: Cell) => onToggle({ column, value: valueOf(key), excludes: false }),
    onExclude: (key: Cell) => onToggle({ column, value: valueOf(key), excludes: true }),
  };
  return (
    <Card title={column} actions={<SqlLink sql={sql} />}>
      <Loaded query={usePanelQuery(sql, isLive)}>
        {({ rows }) =>
          rows.length === 0 ? (
            <p className="muted">No rows match.</p>
          ) : (
            <Bars
              bars={rows.map(([key = null, value = null]) => ({ key, value }))}
              choice={choice}
            />
          )
        }
      </Loaded>
    </Card>
  );
}
