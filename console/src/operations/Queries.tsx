import { Timer } from 'lucide-react';
import type { ReactNode } from 'react';
import { cancelQuery, fetchRunningQueries } from '../api/cluster';
import { useAction, useLive } from '../api/live';
import { Button } from '../ui/controls';
import { formatDuration } from '../ui/format';
import { List } from '../ui/List';
import { Card, Empty, Failure, Loaded } from '../ui/status';

export function Queries(): ReactNode {
  const cancelling = useAction(cancelQuery);
  return (
    <Loaded query={useLive(['queries'], fetchRunningQueries, 1000)}>
      {(queries) =>
        queries.length === 0 ? (
          <Empty icon={Timer} title="No query is running" />
        ) : (
          <Card title="Running queries">
            <Failure error={cancelling.error} />
            <List
              label="Running queries"
              items={queries.toSorted((a, b) => b.duration - a.duration)}
              columns={[
                {
                  title: 'Query',
                  kind: 'wraps',
                  cell: ({ query }) => <code>{query.slice(0, 1000)}</code>,
                },
                {
                  title: 'Id',
                  kind: 'wraps',
                  cell: ({ id }) => <span className="muted">{id}</span>,
                },
                { title: 'Broker', cell: ({ server }) => server },
                {
                  title: 'So far',
                  kind: 'numeric',
                  cell: ({ duration }) => formatDuration(duration),
                },
                {
                  title: '',
                  kind: 'numeric',
                  cell: ({ id }) => (
                    <Button tone="danger" onClick={() => cancelling.mutate(id)}>
                      Cancel
                    </Button>
                  ),
                },
              ]}
            />
          </Card>
        )
      }
    </Loaded>
  );
}
