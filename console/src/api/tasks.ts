import { get, path, post, send, unlessMissing } from './http';
import type { Cell } from './sql';

export interface Task {
  id: string;
  type: string;
  dataSource: string;
  createdTime: string;
  statusCode: 'RUNNING' | 'SUCCESS' | 'FAILED';
  runnerStatusCode: string;
  duration: number | null;
  errorMsg: string | null;
}

export interface RowCounts {
  processed: number;
  processedBytes: number;
  processedWithError: number;
  thrownAway: number;
  unparseable: number;
}

export interface BadRow {
  input: string;
  errorType: 'unparseable' | 'processedWithError';
  details: string[];
}

export interface TaskReports {
  ingestionStatsAndErrors?: {
    payload: {
      rowStats: { buildSegments: RowCounts };
      segmentsWritten: number;
      bytesWritten: number;
      unparseableEvents: { buildSegments: BadRow[] };
    };
  };
  multiStageQuery?: {
    payload: {
      results: { signature: { name: string }[]; sqlTypeNames: string[]; results: Cell[][] };
    };
  };
}

export const ENDED_TASKS_SHOWN = 200;
const LOG_BYTES_SHOWN = 200_000;

export function fetchTasks(signal: AbortSignal): Promise<Task[]> {
  return get(path`/druid/indexer/v1/tasks?max=${ENDED_TASKS_SHOWN}`, signal);
}

export async function fetchTask(id: string, signal?: AbortSignal): Promise<Task> {
  return (await get<{ status: Task }>(path`/druid/indexer/v1/task/${id}/status`, signal)).status;
}

export function fetchReports(id: string, signal?: AbortSignal): Promise<TaskReports | null> {
  return unlessMissing(get(path`/druid/indexer/v1/task/${id}/reports`, signal));
}

export function fetchTaskLog(id: string, signal: AbortSignal): Promise<string | null> {
  const url = path`/druid/indexer/v1/task/${id}/log?offset=${-LOG_BYTES_SHOWN}`;
  return unlessMissing(send('GET', url, undefined, signal));
}

export function fetchTaskSpec(id: string, signal: AbortSignal): Promise<{ payload: unknown }> {
  return get(path`/druid/indexer/v1/task/${id}`, signal);
}

export async function submitTask(task: unknown): Promise<string> {
  return (await post<{ task: string }>('/druid/indexer/v1/task', task)).task;
}

export function stopTask(id: string): Promise<unknown> {
  return send('POST', path`/druid/indexer/v1/task/${id}/shutdown`);
}
