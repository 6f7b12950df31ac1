import type { ReactNode } from 'react';
import { fetchServerRoles, fetchWorkers, type ServerRole, type Worker } from '../api/cluster';
import { useLive } from '../api/live';
import { formatBytes, formatState, formatTime } from '../ui/format';
import { Badge, Card, Facts, Loaded, Meter } from '../ui/status';

function Usage(props: {
  label: string;
  used: number;
  total: number;
  format: (amount: number) => string;
}): ReactNode {
  const { label, used, total, format } = props;
  return (
    <div>
      <p className="row">
        <span className="muted spacer">{label}</span> {format(used)} of {format(total)}
      </p>
      <Meter label={label} parts={[used]} total={total} />
    </div>
  );
}

function Server({ roles, worker }: { roles: ServerRole[]; worker?: Worker }): ReactNode {
  const [process] = roles;
  if (!process) return null;
  const historical = roles.find((role) => role.server_type === 'historical');
  return (
    <Card title={process.server}>
      <div className="row">
        {roles.map(({ server_type, is_leader }) => (
          <Badge key={server_type} tone={is_leader ? 'good' : 'plain'}>
            {formatState(server_type)}
            {is_leader !== null && (is_leader ? ' · leader' : ' · standby')}
          </Badge>
        ))}
      </div>
      <Facts
        facts={{
          Threads: process.available_processors,
          Memory: formatBytes(process.total_memory),
          Version: process.version,
          'Started, in UTC': formatTime(process.start_time),
        }}
      />
      {historical && (
        <Usage
          label={`Disk, in ${historical.tier ?? ''}`}
          used={historical.curr_size}
          total={historical.max_size}
          format={formatBytes}
        />
      )}
      {worker && (
        <Usage
          label="Task slots"
          used={worker.currCapacityUsed}
          total={worker.worker.capacity}
          format={String}
        />
      )}
    </Card>
  );
}

export function Servers(): ReactNode {
  // Without an Overlord, the servers are still worth seeing.
  const workers = useLive(['workers'], fetchWorkers).data;
  return (
    <Loaded query={useLive(['servers'], fetchServerRoles)}>
      {(roles) => (
        <div className="cards">
          {[...Map.groupBy(roles, ({ server }) => server)].map(([address, own]) => (
            <Server
              key={address}
              roles={own}
              worker={workers?.find(({ worker }) => worker.host === address)}
            />
          ))}
        </div>
      )}
    </Loaded>
  );
}
