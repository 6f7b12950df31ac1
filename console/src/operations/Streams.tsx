import { Radio } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useAction, useLive } from '../api/live';
import {
  controlSupervisor,
  fetchPushLogs,
  fetchSupervisors,
  flushPushLog,
  type PushLog,
  type SupervisorStatus,
} from '../api/streams';
import { Button } from '../ui/controls';
import { DangerButton, Dialog } from '../ui/Dialog';
import { formatNumber } from '../ui/format';
import { List } from '../ui/List';
import { Card, Empty, Failure, Loaded } from '../ui/status';
import { RejectedRows, SupervisorBadge, SupervisorProgress } from './SupervisorProgress';

function DetailsButton(props: { label: string; title: string; children: ReactNode }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button onClick={() => setOpen(true)}>{props.label}</Button>
      {isOpen && (
        <Dialog title={props.title} wide onClose={() => setOpen(false)}>
          {props.children}
        </Dialog>
      )}
    </>
  );
}

function Supervisors({ supervisors }: { supervisors: SupervisorStatus[] }): ReactNode {
  const toggling = useAction(({ id, suspended }: SupervisorStatus) =>
    controlSupervisor(id, suspended ? 'resume' : 'suspend'),
  );
  const controls = (status: SupervisorStatus): ReactNode => (
    <div className="row">
      <DetailsButton label="Details" title={status.id}>
        <SupervisorProgress id={status.id} />
      </DetailsButton>
      <Button onClick={() => toggling.mutate(status)}>
        {status.suspended ? 'Resume' : 'Suspend'}
      </Button>
      <DangerButton
        verb="Reset"
        question={`Reset ${status.id}?`}
        act={() => controlSupervisor(status.id, 'reset')}
      >
        <p>
          This forgets its offsets and drops the rows that it has not yet published. Published rows
          stay, so records that are read again will count twice.
        </p>
      </DangerButton>
      <DangerButton
        verb="Terminate"
        question={`Terminate ${status.id}?`}
        act={() => controlSupervisor(status.id, 'terminate')}
      >
        <p>
          This removes the supervisor, so {status.stream} is no longer read. Its tasks publish what
          they have, and its rows and offsets stay.
        </p>
      </DangerButton>
    </div>
  );
  return (
    <Card title="Kafka supervisors">
      <Failure error={toggling.error} />
      <List
        label="Supervisors"
        items={supervisors}
        keyOf={({ id }) => id}
        columns={[
          { title: 'State', cell: (status) => <SupervisorBadge status={status} /> },
          { title: 'Supervisor', kind: 'wraps', cell: ({ id }) => id },
          { title: 'Topic', kind: 'wraps', cell: ({ stream }) => stream },
          {
            title: 'Lag, in records',
            kind: 'numeric',
            cell: ({ aggregateLag }) => formatNumber(aggregateLag ?? 0),
          },
          { title: '', kind: 'numeric', cell: controls },
        ]}
      />
    </Card>
  );
}

function PushLogs({ logs }: { logs: PushLog[] }): ReactNode {
  const flushing = useAction(flushPushLog);
  const controls = ({ dataSource }: PushLog): ReactNode => (
    <div className="row">
      <DetailsButton label="Bad rows" title={`Bad rows of ${dataSource}`}>
        <RejectedRows datasource={dataSource} />
      </DetailsButton>
      <Button disabled={flushing.isPending} onClick={() => flushing.mutate(dataSource)}>
        Publish now
      </Button>
    </div>
  );
  return (
    <Card title="Pushed datasources">
      <Failure error={flushing.error} />
      <List
        label="Pushed datasources"
        items={logs}
        keyOf={({ dataSource }) => dataSource}
        columns={[
          { title: 'Datasource', kind: 'wraps', cell: ({ dataSource }) => dataSource },
          { title: 'Its log is on', cell: ({ host }) => host },
          { title: '', kind: 'numeric', cell: controls },
        ]}
      />
    </Card>
  );
}

export function Streams(): ReactNode {
  const query = useLive(['streams'], (signal) =>
    Promise.all([fetchSupervisors(signal), fetchPushLogs(signal)]),
  );
  return (
    <Loaded query={query}>
      {([supervisors, logs]) => (
        <>
          {supervisors.length > 0 && <Supervisors supervisors={supervisors} />}
          {logs.length > 0 && <PushLogs logs={logs} />}
          {supervisors.length + logs.length === 0 && (
            <Empty icon={Radio} title="No streams yet">
              <p>
                Load a Kafka topic, or post JSON lines to <code>/ogham/v1/ingest/NAME</code>.
              </p>
            </Empty>
          )}
        </>
      )}
    </Loaded>
  );
}
