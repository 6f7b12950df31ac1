import { ListChecks } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { toJson } from '../api/json';
import { useLive } from '../api/live';
import {
  ENDED_TASKS_SHOWN,
  fetchTaskLog,
  fetchTasks,
  fetchTaskSpec,
  stopTask,
  type Task,
} from '../api/tasks';
import { addressOf, Link, navigate, useSearch } from '../shell/location';
import { Tabs } from '../ui/controls';
import { DangerButton, Dialog } from '../ui/Dialog';
import { formatDuration, formatTime } from '../ui/format';
import { List } from '../ui/List';
import { Card, Empty, Loaded } from '../ui/status';
import { TaskBadge, TaskProgress } from './TaskProgress';

const DETAILS = ['Report', 'Log', 'Spec'] as const;

function Log({ id }: { id: string }): ReactNode {
  return (
    <Loaded query={useLive(['log', id], (signal) => fetchTaskLog(id, signal))}>
      {(log) => <pre tabIndex={0}>{log ?? 'This task has no log yet.'}</pre>}
    </Loaded>
  );
}

function Spec({ id }: { id: string }): ReactNode {
  return (
    <Loaded query={useLive(['spec', id], (signal) => fetchTaskSpec(id, signal), false)}>
      {({ payload }) => <pre tabIndex={0}>{toJson(payload, 2)}</pre>}
    </Loaded>
  );
}

function TaskDialog({ id }: { id: string }): ReactNode {
  const [detail, setDetail] = useState<(typeof DETAILS)[number]>('Report');
  return (
    <Dialog title={id} wide onClose={() => navigate(addressOf('operations'))}>
      <Tabs label="Details" tabs={DETAILS} current={detail} onChange={setDetail} />
      {detail === 'Report' && <TaskProgress id={id} />}
      {detail === 'Log' && <Log id={id} />}
      {detail === 'Spec' && <Spec id={id} />}
    </Dialog>
  );
}

function StopButton({ task }: { task: Task }): ReactNode {
  return (
    <DangerButton verb="Stop" question="Stop this task?" act={() => stopTask(task.id)}>
      <p>
        {task.id} will fail, and the rows that it has not yet published to {task.dataSource} will be
        discarded.
      </p>
    </DangerButton>
  );
}

function TaskList({ tasks }: { tasks: Task[] }): ReactNode {
  const [search, setSearch] = useState('');
  const matching = tasks.filter(({ id, dataSource, statusCode }) =>
    `${id} ${dataSource} ${statusCode}`.toLowerCase().includes(search.toLowerCase()),
  );
  const filter = (
    <input
      type="search"
      aria-label="Filter tasks"
      placeholder="Filter"
      onChange={(event) => setSearch(event.target.value)}
    />
  );
  return (
    <Card
      title={`Running tasks, and the latest ${ENDED_TASKS_SHOWN} that have ended`}
      actions={filter}
    >
      <List
        label="Tasks"
        items={matching}
        keyOf={({ id }) => id}
        columns={[
          { title: 'State', cell: (task) => <TaskBadge task={task} /> },
          {
            title: 'Task',
            kind: 'wraps',
            cell: ({ id }) => <Link href={addressOf('operations', { task: id })}>{id}</Link>,
          },
          { title: 'Datasource', kind: 'wraps', cell: ({ dataSource }) => dataSource },
          { title: 'Created, in UTC', cell: ({ createdTime }) => formatTime(createdTime) },
          {
            title: 'Took',
            kind: 'numeric',
            cell: (task) =>
              task.statusCode === 'RUNNING' ? (
                <StopButton task={task} />
              ) : (
                formatDuration(Math.max(task.duration ?? 0, 0))
              ),
          },
        ]}
      />
    </Card>
  );
}

export function Tasks(): ReactNode {
  const opened = useSearch().get('task');
  return (
    <>
      <Loaded query={useLive(['tasks'], fetchTasks)}>
        {(tasks) =>
          tasks.length > 0 ? (
            <TaskList tasks={tasks} />
          ) : (
            <Empty icon={ListChecks} title="No tasks yet">
              <p>Loading, compacting and undoing each run as a task.</p>
            </Empty>
          )
        }
      </Loaded>
      {opened !== null && <TaskDialog id={opened} />}
    </>
  );
}
