/** What a datasource holds, and looking after it. */

import { get, path, post, send, unlessMissing } from './http';
import { literal, select } from './sql';

export interface Summary {
  name: string;
  segments: number;
  live: number;
  available: number;
  rows: number;
  bytes: number;
  start: string;
  end: string;
}

/** The segments of one version of one time chunk. */
export interface Chunk {
  start: string;
  end: string;
  version: string;
  segments: number;
  rows: number;
  bytes: number;
  replicas: number;
  replicasWanted: number;
  live: number;
  overshadowed: number;
}

export interface ColumnSize {
  column: string;
  valueBytes: number;
  dictionaryBytes: number;
  indexBytes: number;
}

export interface Rule {
  type: string;
  period?: string;
  interval?: string;
  tieredReplicants?: Record<string, number>;
}

export interface Extent {
  segments: number;
  rows: number;
  bytes: number;
  intervals: string[];
}

export type RuleEffect = Record<'dropped' | 'unloaded' | 'loaded', Extent>;

export interface Change {
  change: number;
  time: string;
  action: string;
  task: string | null;
  undoneBy: number | null;
  segments: number;
  rows: number;
  intervals: string[];
}

export interface CompactionConfig {
  suspended?: boolean;
}

export interface CompactionStatus {
  message?: string;
  segmentCountAwaitingCompaction: number;
  segmentCountCompacted: number;
  segmentCountSkipped: number;
}

export function fetchSummaries(signal: AbortSignal): Promise<Summary[]> {
  return select(
    `SELECT datasource AS name, COUNT(*) AS segments, SUM(is_realtime) AS live,
       SUM(is_available) AS available, SUM(num_rows) AS "rows", SUM("size") AS bytes,
       MIN("start") AS "start", MAX("end") AS "end"
     FROM sys.segments WHERE is_active = 1 AND ("size" > 0 OR is_realtime = 1)
     GROUP BY 1 ORDER BY 1`,
    signal,
  );
}

export function fetchChunks(name: string, signal: AbortSignal): Promise<Chunk[]> {
  return select(
    `SELECT "start", "end", "version", COUNT(*) AS segments, SUM(num_rows) AS "rows",
       SUM("size") AS bytes, MIN(num_replicas) AS replicas,
       MAX(replication_factor) AS replicasWanted, SUM(is_realtime) AS live,
       MIN(is_overshadowed) AS overshadowed
     FROM sys.segments
     WHERE datasource = ${literal(name)} AND ("size" > 0 OR is_realtime = 1)
     GROUP BY 1, 2, 3 ORDER BY 1, 3`,
    signal,
  );
}

export function fetchColumnSizes(name: string, signal: AbortSignal): Promise<ColumnSize[]> {
  return get(path`/ogham/v1/datasources/${name}/column-sizes`, signal);
}

export function fetchRules(name: string, signal: AbortSignal): Promise<Rule[]> {
  return get(path`/druid/coordinator/v1/rules/${name}`, signal);
}

export async function tryRules(name: string, rules: Rule[]): Promise<RuleEffect | null> {
  return (await post<RuleEffect[]>(path`/ogham/v1/rules/${name}/dry-run`, rules))[0] ?? null;
}

export function setRules(name: string, rules: Rule[]): Promise<unknown> {
  return post(path`/druid/coordinator/v1/rules/${name}`, rules);
}

export async function fetchHistory(name: string, signal: AbortSignal): Promise<Change[]> {
  const url = path`/ogham/v1/datasources/${name}/history`;
  return (await unlessMissing(get<Change[]>(url, signal))) ?? [];
}

/** Fails, saying why, if the change cannot be undone. */
export function checkUndo(name: string, change: number): Promise<Change> {
  return get(path`/ogham/v1/datasources/${name}/undo?change=${change}`);
}

export async function undo(name: string, change: number): Promise<string> {
  const url = path`/ogham/v1/datasources/${name}/undo?change=${change}`;
  return (await post<{ task: string }>(url, {})).task;
}

export function markUnused(name: string): Promise<unknown> {
  return send('DELETE', path`/druid/indexer/v1/datasources/${name}`);
}

export function fetchCompactionStatus(
  name: string,
  signal: AbortSignal,
): Promise<CompactionStatus | null> {
  return unlessMissing(get(path`/druid/indexer/v1/compaction/status/datasources/${name}`, signal));
}

function compactionConfigPath(name: string): string {
  return path`/druid/indexer/v1/compaction/config/datasources/${name}`;
}

export function fetchCompactionConfig(
  name: string,
  signal: AbortSignal,
): Promise<CompactionConfig | null> {
  return unlessMissing(get(compactionConfigPath(name), signal));
}

/** Null restores the default. */
export function setCompactionConfig(
  name: string,
  config: CompactionConfig | null,
): Promise<unknown> {
  const url = compactionConfigPath(name);
  return config ? post(url, { ...config, dataSource: name }) : send('DELETE', url);
}
