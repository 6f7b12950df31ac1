/** Sends a statement to the route that takes it. */

import { send, type Place } from '../api/http';
import { parseJson } from '../api/json';
import { runSql, type Result } from '../api/sql';
import { nativeResult } from './nativeResult';

export const ROWS_MAX = 500_000;

export interface Answer {
  result: Result;
  millis: number;
  /** Whether there were more than ROWS_MAX rows. */
  isCut: boolean;
  isPlan: boolean;
  nativeReply?: unknown;
}

const EXPLAIN = 'EXPLAIN ANALYZE ';
const QUOTED_OR_COMMENT = /'[^']*'|"[^"]*"|--.*|\/\*[\s\S]*?\*\//g;
const SETTINGS = /^(\s*SET\b[^;]*;)*\s*/i;

export function isNative(text: string): boolean {
  return text.trimStart().startsWith('{');
}

/** With blanks for whatever is quoted or a comment, so that only keywords and plain names match. */
function skeleton(sql: string): string {
  return sql.replace(QUOTED_OR_COMMENT, (text) => ' '.repeat(text.length));
}

function bodyStart(sql: string): number {
  return SETTINGS.exec(skeleton(sql))?.[0].length ?? 0;
}

function startsWith(sql: string, words: RegExp): boolean {
  return words.test(skeleton(sql).slice(bodyStart(sql)));
}

export function removesRows(sql: string): boolean {
  return startsWith(sql, /^(REPLACE|DELETE|DROP)\b/i);
}

export function needsTask(sql: string): boolean {
  if (isNative(sql)) return false;
  return removesRows(sql) || startsWith(sql, /^INSERT\b|\bEXTERN\s*\(/i);
}

function isAnalysis(sql: string): boolean {
  return startsWith(sql, /^EXPLAIN\s+ANALYZE\b/i);
}

export function withAnalysis(sql: string): string {
  const start = bodyStart(sql);
  return isAnalysis(sql) ? sql : sql.slice(0, start) + EXPLAIN + sql.slice(start);
}

/** Where a mistake in the statement that was `sent` is in the one that the user wrote. */
export function placeAsWritten(written: string, sent: string, { line, column }: Place): Place {
  const lineOf = (text: string): string => text.split('\n')[line - 1] ?? '';
  const added = lineOf(sent).length - lineOf(written).length;
  return { line, column: Math.max(column - added, 1) };
}

export async function run(text: string, signal: AbortSignal): Promise<Answer> {
  const started = performance.now();
  if (isNative(text)) {
    const nativeReply = parseJson(await send('POST', '/druid/v2', text, signal));
    const millis = performance.now() - started;
    return { result: nativeResult(nativeReply), millis, isCut: false, isPlan: false, nativeReply };
  }
  const isPlan = isAnalysis(text);
  // A plan that was answered from the cache would show none of the work.
  const useCache = isPlan ? false : undefined;
  const result = await runSql(text, signal, { sqlOuterLimit: ROWS_MAX + 1, useCache });
  const isCut = result.rows.splice(ROWS_MAX).length > 0;
  return { result, millis: performance.now() - started, isCut, isPlan };
}
