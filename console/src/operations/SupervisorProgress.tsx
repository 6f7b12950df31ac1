import type { ReactNode } from 'react';
import { useLive } from '../api/live';
import { fetchRejectedRows, fetchSupervisor, type SupervisorStatus } from '../api/streams';
import { cellText, formatNumber, formatState, formatTime } from '../ui/format';
import { List } from '../ui/List';
import { Badge, Failure, Loaded, Warning } from '../ui/status';
import { BadRows } from './BadRows';

export function SupervisorBadge({ status }: { status: SupervisorStatus }): ReactNode {
  const working = status.detailedState === 'RUNNING' ? 'good' : 'warn';
  return <Badge tone={status.healthy ? working : 'bad'}>{formatState(status.detailedState)}</Badge>;
}

export function RejectedRows({ datasource }: { datasource: string }): ReactNode {
  return (
    <Loaded
      query={useLive(['rejected', datasource], (signal) => fetchRejectedRows(datasource, signal))}
    >
      {({ rows }) =>
        rows.length === 0 ? (
          <p className="muted">No bad rows have been recorded.</p>
        ) : (
          <BadRows
            rows={rows.map(([, cause = '', input = '', fate]) => ({
              cause: cellText(cause),
              input: cellText(input),
              isRejected: fate !== 'processedWithError',
            }))}
          />
        )
      }
    </Loaded>
  );
}

function Partitions({ status }: { status: SupervisorStatus }): ReactNode {
  const column =
    (offsets: Record<string, number> = {}) =>
    (partition: string) =>
      formatNumber(offsets[partition] ?? 0);
  return (
    <List
      label="Partitions"
      items={Object.keys(status.currentOffsets ?? {})}
      columns={[
        { title: 'Partition', cell: (partition) => partition },
        { title: 'Read up to', kind: 'numeric', cell: column(status.currentOffsets) },
        { title: 'Published up to', kind: 'numeric', cell: column(status.publishedOffsets) },
        { title: 'Lag, in records', kind: 'numeric', cell: column(status.minimumLag) },
      ]}
    />
  );
}

export function SupervisorProgress({
  id,
  onceReading,
}: {
  id: string;
  onceReading?: ReactNode;
}): ReactNode {
  return (
    <Loaded query={useLive(['supervisor', id], (signal) => fetchSupervisor(id, signal), 1000)}>
      {(status) => (
        <div className="stack">
          <div className="row">
            <SupervisorBadge status={status} />
            <span className="muted spacer">from the topic {status.stream}</span>
            {Object.values(status.currentOffsets ?? {}).some(Boolean) && onceReading}
          </div>
          <Failure error={status.problem} />
          {status.recentErrors.slice(-3).map(({ timestamp, message }, index) => (
            <Warning key={index}>
              {formatTime(timestamp)}: {message}
            </Warning>
          ))}
          <Partitions status={status} />
          <RejectedRows datasource={status.dataSource ?? id} />
        </div>
      )}
    </Loaded>
  );
}
