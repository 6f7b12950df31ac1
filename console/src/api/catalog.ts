/** The tables and functions that a query can name. */

import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { select, type Column } from './sql';

export interface Table {
  schema: string;
  name: string;
  columns: Column[];
}

export interface SqlFunction {
  name: string;
  signatures: string | null;
}

export const DATASOURCE_SCHEMA = 'druid';

async function fetchTables(signal: AbortSignal): Promise<Table[]> {
  const columns = await select<Column & { schema: string; table: string }>(
    `SELECT TABLE_SCHEMA AS "schema", TABLE_NAME AS "table", COLUMN_NAME AS name, DATA_TYPE AS type
     FROM INFORMATION_SCHEMA.COLUMNS ORDER BY 1, 2, ORDINAL_POSITION`,
    signal,
  );
  const tables: Table[] = [];
  for (const { schema, table, name, type } of columns) {
    const last = tables.at(-1);
    if (last?.schema === schema && last.name === table) last.columns.push({ name, type });
    else tables.push({ schema, name: table, columns: [{ name, type }] });
  }
  return tables;
}

export function datasourcesOf(tables: Table[]): Table[] {
  return tables.filter((table) => table.schema === DATASOURCE_SCHEMA);
}

export function useTables(): UseQueryResult<Table[]> {
  return useQuery({
    queryKey: ['tables'],
    queryFn: ({ signal }) => fetchTables(signal),
    refetchInterval: 10_000,
  });
}

export function useFunctions(): UseQueryResult<SqlFunction[]> {
  return useQuery({
    queryKey: ['functions'],
    queryFn: () =>
      select<SqlFunction>(
        'SELECT ROUTINE_NAME AS name, SIGNATURES AS signatures FROM INFORMATION_SCHEMA.ROUTINES',
      ),
    staleTime: Infinity,
  });
}
