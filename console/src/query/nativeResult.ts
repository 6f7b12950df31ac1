/** The replies to Druid's native queries, which have a shape for each type, as rows. */

import type { Cell, Column, Result } from '../api/sql';

type Fields = Record<string, Cell>;

function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function rowsOfEntry(entry: unknown): Fields[] {
  if (Array.isArray(entry)) return [Object.fromEntries((entry as Cell[]).entries())];
  if (!isFields(entry)) return [{ value: entry as Cell }];
  const { timestamp = null, result, event, events, columns } = entry;
  if (Array.isArray(events) && Array.isArray(columns)) {
    const named = (cells: Cell[]): Fields =>
      Object.fromEntries(cells.map((cell, index) => [String(columns[index]), cell]));
    return (events as (Fields | Cell[])[]).map((row) => (Array.isArray(row) ? named(row) : row));
  }
  const inner = result ?? event;
  if (inner === undefined) return [entry];
  return [inner]
    .flat()
    .filter(isFields)
    .map((fields) => ({ timestamp, ...fields }));
}

function columnOf(name: string, rows: Fields[]): Column {
  if (name === 'timestamp' || name === '__time') return { name, type: 'TIMESTAMP' };
  const cells = rows.map((row) => row[name] ?? null).filter((cell) => cell !== null);
  const areAll = (test: (cell: Cell) => boolean): boolean => cells.length > 0 && cells.every(test);
  if (areAll((cell) => typeof cell === 'bigint' || Number.isInteger(cell)))
    return { name, type: 'BIGINT' };
  if (areAll((cell) => typeof cell === 'bigint' || typeof cell === 'number'))
    return { name, type: 'DOUBLE' };
  return { name, type: areAll((cell) => typeof cell === 'string') ? 'VARCHAR' : 'OTHER' };
}

export function nativeResult(reply: unknown): Result {
  const rows = [reply].flat().flatMap(rowsOfEntry);
  const names = [...new Set(rows.flatMap(Object.keys))];
  return {
    columns: names.map((name) => columnOf(name, rows)),
    rows: rows.map((row) => names.map((name) => row[name] ?? null)),
  };
}
