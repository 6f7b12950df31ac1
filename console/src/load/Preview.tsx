import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { sample, type Sample } from '../api/ingestion';
import { toJson } from '../api/json';
import type { Result } from '../api/sql';
import { BadRows } from '../operations/BadRows';
import { Grid } from '../ui/Grid';
import { Card, Loaded } from '../ui/status';

const SQL_TYPES: Record<string, string> = { STRING: 'VARCHAR', LONG: 'BIGINT' };

function rowsOf({ logicalSegmentSchema, data }: Sample): Result {
  const columns = logicalSegmentSchema.map(({ name, type }) => ({
    name,
    type: name === '__time' ? 'TIMESTAMP' : (SQL_TYPES[type] ?? type),
  }));
  const rows = data
    .flatMap(({ parsed }) => (parsed ? [parsed] : []))
    .map((row) =>
      columns.map(({ name }) =>
        name === '__time' ? new Date(Number(row[name])).toISOString() : (row[name] ?? null),
      ),
    );
  return { columns, rows };
}

export function Preview({ spec }: { spec: object }): ReactNode {
  const query = useQuery({
    queryKey: ['sample', spec],
    queryFn: ({ signal }) => sample(spec, signal),
    placeholderData: keepPreviousData,
    meta: { isFixed: true },
  });
  return (
    <Card title="The first rows, as they will be read">
      <Loaded query={query}>
        {(found) => (
          <>
            <div className="grid-frame">
              <Grid label="Preview" result={rowsOf(found)} />
            </div>
            <BadRows
              rows={found.data.flatMap(({ input, parsed, error }) =>
                error ? [{ input: toJson(input), cause: error, isRejected: !parsed }] : [],
              )}
            />
          </>
        )}
      </Loaded>
    </Card>
  );
}
