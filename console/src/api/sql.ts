/** Running SQL, and putting users' text into it. */

import { post } from './http';

export type Cell = string | number | bigint | boolean | null | object;

export interface Column {
  name: string;
  /** As SQL names it: VARCHAR, BIGINT, TIMESTAMP and so on. */
  type: string;
}

export interface Result {
  columns: Column[];
  rows: Cell[][];
}

const SQL_PATH = '/druid/v2/sql';

export function isNumeric({ type }: Column): boolean {
  return ['BIGINT', 'INTEGER', 'DOUBLE', 'FLOAT'].includes(type);
}

export function isTime({ type }: Column): boolean {
  return type === 'TIMESTAMP' || type === 'DATE';
}

export function identifier(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function literal(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

interface Context {
  sqlOuterLimit?: number;
  useCache?: boolean;
}

export async function runSql(
  query: string,
  signal?: AbortSignal,
  context?: Context,
): Promise<Result> {
  const request = {
    query,
    resultFormat: 'array',
    header: true,
    sqlTypesHeader: true,
    context,
  };
  const lines = await post<[string[], string[], ...Cell[][]]>(SQL_PATH, request, signal);
  const [names, types] = lines;
  return {
    columns: names.map((name, index) => ({ name, type: types[index] ?? 'OTHER' })),
    rows: lines.slice(2),
  };
}

/** For the console's own queries, whose columns it knows. */
export function select<Row>(query: string, signal?: AbortSignal): Promise<Row[]> {
  return post(SQL_PATH, { query }, signal);
}

/** Starts a statement that writes, and returns its task's id. */
export async function submitSql(query: string): Promise<string> {
  return (await post<{ taskId: string }>(`${SQL_PATH}/task`, { query })).taskId;
}
