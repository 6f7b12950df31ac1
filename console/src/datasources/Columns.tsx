import type { ReactNode } from 'react';
import { datasourcesOf, useTables } from '../api/catalog';
import { fetchColumnSizes } from '../api/datasources';
import { useLive } from '../api/live';
import { formatBytes } from '../ui/format';
import { List } from '../ui/List';
import { Card, Legend, Loaded, Meter } from '../ui/status';
import type { SectionProps } from './section';

const PARTS = ['valueBytes', 'dictionaryBytes', 'indexBytes'] as const;

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}

export function Columns({ name, summary }: SectionProps): ReactNode {
  const table = datasourcesOf(useTables().data ?? []).find((each) => each.name === name);
  // This opens every segment, so it is asked again only when they change.
  const query = useLive(
    ['column sizes', name, summary?.bytes, summary?.available],
    (signal) => fetchColumnSizes(name, signal),
    false,
  );
  return (
    <Card
      title="Columns, and their size on Historicals with all replicas"
      actions={<Legend entries={['Values', 'Dictionary', 'Index']} />}
    >
      <Loaded query={query}>
        {(sizes) => {
          const onServers = Map.groupBy(sizes, ({ column }) => column);
          const columns = (table?.columns ?? []).map((column) => {
            const parts = PARTS.map((part) =>
              sum(onServers.get(column.name)?.map((size) => size[part]) ?? []),
            );
            return { ...column, parts, bytes: sum(parts) };
          });
          const largest = Math.max(...columns.map(({ bytes }) => bytes));
          return (
            <List
              label="Columns"
              items={columns}
              columns={[
                { title: 'Column', kind: 'wraps', cell: (column) => column.name },
                { title: 'Type', cell: ({ type }) => <code className="muted">{type}</code> },
                {
                  title: 'Size',
                  kind: 'numeric',
                  cell: ({ bytes }) => (bytes > 0 ? formatBytes(bytes) : '–'),
                },
                {
                  title: '',
                  cell: (column) => (
                    <Meter label={`Size of ${column.name}`} parts={column.parts} total={largest} />
                  ),
                },
              ]}
            />
          );
        }}
      </Loaded>
    </Card>
  );
}
