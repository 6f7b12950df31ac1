/** Kafka's supervisors, and datasources that rows are pushed to. */

import { get, path, post, send } from './http';
import { literal, runSql, select, type Result } from './sql';

export interface SupervisorStatus {
  id: string;
  dataSource?: string;
  stream?: string;
  state: string;
  detailedState: string;
  healthy: boolean;
  suspended?: boolean;
  problem: string | null;
  aggregateLag?: number;
  currentOffsets?: Record<string, number>;
  publishedOffsets?: Record<string, number>;
  minimumLag?: Record<string, number>;
  recentErrors: { timestamp: string; message: string }[];
}

export interface PushLog {
  dataSource: string;
  host: string;
}

export async function fetchSupervisor(id: string, signal: AbortSignal): Promise<SupervisorStatus> {
  const url = path`/druid/indexer/v1/supervisor/${id}/status`;
  return (await get<{ payload: SupervisorStatus }>(url, signal)).payload;
}

export async function fetchSupervisors(signal: AbortSignal): Promise<SupervisorStatus[]> {
  const ids = await select<{ id: string }>(
    'SELECT supervisor_id AS id FROM sys.supervisors ORDER BY 1',
    signal,
  );
  return Promise.all(ids.map(({ id }) => fetchSupervisor(id, signal)));
}

export async function submitSupervisor(spec: unknown): Promise<string> {
  return (await post<{ id: string }>('/druid/indexer/v1/supervisor', spec)).id;
}

export function controlSupervisor(
  id: string,
  order: 'suspend' | 'resume' | 'reset' | 'terminate',
): Promise<unknown> {
  return send('POST', path`/druid/indexer/v1/supervisor/${id}/${order}`);
}

export function fetchPushLogs(signal: AbortSignal): Promise<PushLog[]> {
  return get('/ogham/v1/ingest', signal);
}

export function flushPushLog(datasource: string): Promise<unknown> {
  return send('POST', path`/ogham/v1/ingest/${datasource}/flush`);
}

export function fetchRejectedRows(datasource: string, signal: AbortSignal): Promise<Result> {
  return runSql(
    `SELECT seen_at, cause, "input", fate FROM sys.rejected_rows
     WHERE datasource = ${literal(datasource)} ORDER BY seen_at DESC LIMIT 200`,
    signal,
  );
}
