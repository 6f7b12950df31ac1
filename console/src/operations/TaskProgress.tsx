import { useQuery, useQueryClient } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { fetchReports, fetchTask, type Task, type TaskReports } from '../api/tasks';
import { formatBytes, formatDuration, formatNumber, formatState } from '../ui/format';
import { Grid } from '../ui/Grid';
import { Badge, Facts, Failure, Loaded, Meter } from '../ui/status';
import { BadRows } from './BadRows';

const POLL_MILLIS = 300;

export function TaskBadge({ task: { statusCode, runnerStatusCode } }: { task: Task }): ReactNode {
  if (statusCode === 'RUNNING') return <Badge tone="warn">{formatState(runnerStatusCode)}</Badge>;
  return <Badge tone={statusCode === 'SUCCESS' ? 'good' : 'bad'}>{formatState(statusCode)}</Badge>;
}

function Report({
  reports,
  expectedRows,
}: {
  reports: TaskReports;
  expectedRows?: number;
}): ReactNode {
  const results = reports.multiStageQuery?.payload.results;
  if (results) {
    const columns = results.signature.map(({ name }, index) => ({
      name,
      type: results.sqlTypeNames[index] ?? 'OTHER',
    }));
    return (
      <div className="grid-frame">
        <Grid label="Result" result={{ columns, rows: results.results }} />
      </div>
    );
  }
  const report = reports.ingestionStatsAndErrors?.payload;
  if (!report) return null;
  const { processed, processedWithError, thrownAway, unparseable } = report.rowStats.buildSegments;
  const stored = processed + processedWithError;
  return (
    <>
      {expectedRows ? (
        <Meter
          label="Rows read"
          parts={[Math.min(stored + thrownAway + unparseable, expectedRows)]}
          total={expectedRows}
        />
      ) : null}
      <Facts
        facts={{
          'Rows stored': formatNumber(stored),
          'With a bad value': formatNumber(processedWithError),
          'Left out': formatNumber(thrownAway),
          Rejected: formatNumber(unparseable),
          Segments: formatNumber(report.segmentsWritten),
          Written: formatBytes(report.bytesWritten),
        }}
      />
      <BadRows
        rows={report.unparseableEvents.buildSegments.map(({ input, details, errorType }) => ({
          input,
          cause: details.join(' '),
          isRejected: errorType === 'unparseable',
        }))}
      />
    </>
  );
}

interface TaskProgressProps {
  id: string;
  expectedRows?: number;
  onceDone?: ReactNode;
}

/** Follows a task to its end. */
export function TaskProgress({ id, expectedRows, onceDone }: TaskProgressProps): ReactNode {
  const client = useQueryClient();
  const query = useQuery({
    queryKey: ['task', id],
    queryFn: async ({ signal }) => {
      const task = await fetchTask(id, signal);
      if (task.statusCode === 'SUCCESS') await client.refetchQueries({ queryKey: ['tables'] });
      return { task, reports: await fetchReports(id, signal) };
    },
    refetchInterval: ({ state }) => state.data?.task.statusCode === 'RUNNING' && POLL_MILLIS,
  });
  return (
    <Loaded query={query}>
      {({ task, reports }) => (
        <div className="stack">
          <div className="row">
            <TaskBadge task={task} />
            <span className="muted spacer clipped">
              {task.statusCode !== 'RUNNING' &&
                `in ${formatDuration(Math.max(task.duration ?? 0, 0))} · `}
              {task.id}
            </span>
            {task.statusCode === 'SUCCESS' && onceDone}
          </div>
          <Failure error={task.errorMsg} />
          {reports && <Report reports={reports} expectedRows={expectedRows} />}
        </div>
      )}
    </Loaded>
  );
}
