/** Servers, and the queries that they are running. */

import { get, path, send } from './http';
import { select } from './sql';

export interface ServerRole {
  server: string;
  server_type: string;
  tier: string | null;
  curr_size: number;
  max_size: number;
  is_leader: number | null;
  start_time: string;
  version: string;
  available_processors: number;
  total_memory: number;
}

export interface Worker {
  worker: { host: string; capacity: number };
  currCapacityUsed: number;
}

export interface RunningQuery {
  id: string;
  server: string;
  duration: number;
  query: string;
}

export function fetchStatus(signal: AbortSignal): Promise<{ oghamVersion: string }> {
  return get('/status', signal);
}

export function fetchServerRoles(signal: AbortSignal): Promise<ServerRole[]> {
  return select('SELECT * FROM sys.servers ORDER BY server, server_type', signal);
}

export function fetchWorkers(signal: AbortSignal): Promise<Worker[]> {
  return get('/druid/indexer/v1/workers', signal);
}

export function fetchRunningQueries(signal: AbortSignal): Promise<RunningQuery[]> {
  return get('/ogham/v1/queries', signal);
}

export function cancelQuery(id: string): Promise<unknown> {
  return send('DELETE', path`/druid/v2/${id}`);
}
