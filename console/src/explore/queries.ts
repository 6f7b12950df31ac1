/** The SQL behind each panel. */

import type { Table } from '../api/catalog';
import { identifier, isNumeric, literal, type Column } from '../api/sql';
import { isoInterval, type Filter, type Span, type View } from './view';

export interface Measure {
  id: string;
  label: string;
  sql: string;
  /** Whether it is 0 where there are no rows. */
  isAdditive: boolean;
}

export interface Bucket {
  period: string;
  label: string;
  /** Months and years vary. */
  millis: number;
}

const SECOND = 1000;
const HOUR = 3600 * SECOND;
export const DAY = 24 * HOUR;
const YEAR: Bucket = { period: 'P1Y', label: 'year', millis: 365 * DAY };
const BUCKETS: Bucket[] = [
  { period: 'PT1S', label: 'second', millis: SECOND },
  { period: 'PT10S', label: '10 seconds', millis: 10 * SECOND },
  { period: 'PT1M', label: 'minute', millis: 60 * SECOND },
  { period: 'PT5M', label: '5 minutes', millis: 300 * SECOND },
  { period: 'PT15M', label: '15 minutes', millis: 900 * SECOND },
  { period: 'PT1H', label: 'hour', millis: HOUR },
  { period: 'PT6H', label: '6 hours', millis: 6 * HOUR },
  { period: 'P1D', label: 'day', millis: DAY },
  { period: 'P1M', label: 'month', millis: 30 * DAY },
];
const BUCKETS_MAX = 400;
const TOP_VALUES = 8;

export const ROW_COUNT: Measure = { id: 'count', label: 'Rows', sql: 'COUNT(*)', isAdditive: true };

function measuresOfColumn(column: Column): Measure[] {
  const { name, type } = column;
  const measure = (kind: string, label: string, sql: string): Measure => ({
    id: `${kind}:${name}`,
    label: `${label} ${name}`,
    sql,
    isAdditive: kind === 'sum' || kind === 'distinct',
  });
  const quoted = identifier(name);
  if (type === 'VARCHAR') return [measure('distinct', 'Distinct', `COUNT(DISTINCT ${quoted})`)];
  if (!isNumeric(column)) return [];
  return [
    measure('sum', 'Sum of', `SUM(${quoted})`),
    measure('avg', 'Average', `AVG(${quoted})`),
    measure('min', 'Least', `MIN(${quoted})`),
    measure('max', 'Greatest', `MAX(${quoted})`),
  ];
}

export function measuresOf({ columns }: Table): Measure[] {
  return [ROW_COUNT, ...columns.flatMap(measuresOfColumn)];
}

/** Texts first, as whole numbers are more often measures. */
export function dimensionsOf({ columns }: Table): Column[] {
  return ['VARCHAR', 'BIGINT'].flatMap((type) => columns.filter((each) => each.type === type));
}

export function bucketFor({ start, end }: Span): Bucket {
  return BUCKETS.find(({ millis }) => (end - start) / millis <= BUCKETS_MAX) ?? YEAR;
}

export interface Scope {
  table: Table;
  span: Span | null;
  filters: View['filters'];
  measure: Measure;
}

function comparison({ table }: Scope, { column, value, excludes }: Filter): string {
  const name = identifier(column);
  if (value === null) return `${name} IS ${excludes ? 'NOT ' : ''}NULL`;
  const isLong = table.columns.some((each) => each.name === column && each.type === 'BIGINT');
  const constant = isLong && /^-?\d+$/.test(value) ? value : literal(value);
  return `${name} ${excludes ? 'IS DISTINCT FROM' : '='} ${constant}`;
}

function fromWhere(scope: Scope): string {
  const { table, span, filters } = scope;
  const conditions = span ? [`TIME_IN_INTERVAL(__time, ${literal(isoInterval(span))})`] : [];
  const included = filters.filter(({ excludes }) => !excludes);
  for (const choices of Map.groupBy(included, ({ column }) => column).values()) {
    const anyOf = choices.map((filter) => comparison(scope, filter)).join(' OR ');
    conditions.push(choices.length > 1 ? `(${anyOf})` : anyOf);
  }
  conditions.push(
    ...filters.filter(({ excludes }) => excludes).map((each) => comparison(scope, each)),
  );
  const where = conditions.length > 0 ? `\nWHERE ${conditions.join('\n  AND ')}` : '';
  return `FROM ${identifier(table.name)}${where}`;
}

function output({ sql, label }: Measure): string {
  return `${sql} AS ${identifier(label)}`;
}

export function boundsSql({ name }: Table): string {
  return `SELECT MIN(__time), MAX(__time) FROM ${identifier(name)}`;
}

export function totalSql(scope: Scope): string {
  return `SELECT ${output(scope.measure)}\n${fromWhere(scope)}`;
}

export function seriesSql(scope: Scope, { period }: Bucket): string {
  const outputs = `TIME_FLOOR(__time, '${period}') AS "time", ${output(scope.measure)}`;
  return `SELECT ${outputs}\n${fromWhere(scope)}\nGROUP BY 1\nORDER BY 1`;
}

/** It ignores the values chosen in its own column, so that more of them can be chosen. */
export function topValuesSql(scope: Scope, dimension: string): string {
  const filters = scope.filters.filter(({ column, excludes }) => excludes || column !== dimension);
  const outputs = `${identifier(dimension)}, ${output(scope.measure)}`;
  return `SELECT ${outputs}\n${fromWhere({ ...scope, filters })}\nGROUP BY 1\nORDER BY 2 DESC\nLIMIT ${TOP_VALUES}`;
}
