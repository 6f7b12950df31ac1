import type { ReactNode } from 'react';
import { List } from '../ui/List';
import { Badge } from '../ui/status';

interface BadRow {
  input: string;
  cause: string;
  isRejected: boolean;
}

export function BadRows({ rows }: { rows: BadRow[] }): ReactNode {
  if (rows.length === 0) return null;
  return (
    <List
      label="Bad rows"
      items={rows}
      columns={[
        {
          title: 'Bad row',
          cell: ({ isRejected }) =>
            isRejected ? <Badge tone="bad">Rejected</Badge> : <Badge tone="warn">Kept</Badge>,
        },
        { title: 'Cause', kind: 'wraps', cell: ({ cause }) => cause },
        { title: 'Input', kind: 'wraps', cell: ({ input }) => <code>{input.slice(0, 300)}</code> },
      ]}
    />
  );
}
