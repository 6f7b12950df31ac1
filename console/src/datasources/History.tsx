import { useMutation } from '@tanstack/react-query';
import { Undo2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { checkUndo, fetchHistory, undo, type Change } from '../api/datasources';
import { useLive } from '../api/live';
import { TaskProgress } from '../operations/TaskProgress';
import { addressOf, Link } from '../shell/location';
import { Button } from '../ui/controls';
import { Confirmation } from '../ui/Dialog';
import { countOf, formatIntervals, formatNumber, formatState, formatTime } from '../ui/format';
import { List } from '../ui/List';
import { Badge, Card, Failure, Loaded } from '../ui/status';
import type { SectionProps } from './section';

const CHANGES_SHOWN = 200;

function Action({ change: { action, task } }: { change: Change }): ReactNode {
  const text = formatState(action);
  return task ? <Link href={addressOf('operations', { task })}>{text}</Link> : text;
}

export function History({ name }: SectionProps): ReactNode {
  const [task, setTask] = useState<string | null>(null);
  const checking = useMutation({ mutationFn: (change: number) => checkUndo(name, change) });
  const target = checking.data;
  const undoButton = ({ change, undoneBy }: Change): ReactNode =>
    undoneBy === null ? (
      <Button icon={Undo2} onClick={() => checking.mutate(change)}>
        Undo
      </Button>
    ) : (
      <Badge>Undone by {undoneBy}</Badge>
    );
  return (
    <Card title="What tasks and users have changed">
      <Failure error={checking.error} />
      {task && <TaskProgress id={task} />}
      <Loaded query={useLive(['history', name], (signal) => fetchHistory(name, signal))}>
        {(changes) => (
          <List
            label="History"
            items={changes.slice(0, CHANGES_SHOWN)}
            keyOf={({ change }) => change}
            columns={[
              { title: 'Change', cell: ({ change }) => change },
              { title: 'Action', cell: (change) => <Action change={change} /> },
              { title: 'Made, in UTC', cell: ({ time }) => formatTime(time) },
              {
                title: 'Chunks',
                kind: 'wraps',
                cell: ({ intervals }) => formatIntervals(intervals),
              },
              { title: 'Rows', kind: 'numeric', cell: ({ rows }) => formatNumber(rows) },
              { title: '', kind: 'numeric', cell: undoButton },
            ]}
          />
        )}
      </Loaded>
      {target && (
        <Confirmation
          question={`Undo change ${target.change}?`}
          verb="Undo"
          act={async () => setTask(await undo(name, target.change))}
          onClose={checking.reset}
        >
          <p>
            This takes back “{formatState(target.action)}”, which wrote or marked{' '}
            {countOf(target.rows, 'row')} in {countOf(target.segments, 'segment')}. The rows that it
            wrote are removed, and {formatIntervals(target.intervals)} will be as before it.
          </p>
        </Confirmation>
      )}
    </Card>
  );
}
