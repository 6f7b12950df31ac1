import { useState, type ReactNode } from 'react';
import {
  fetchCompactionConfig,
  fetchCompactionStatus,
  setCompactionConfig,
  type CompactionConfig,
  type Summary,
} from '../api/datasources';
import { useAction, useLive } from '../api/live';
import { submitTask } from '../api/tasks';
import { TaskProgress } from '../operations/TaskProgress';
import { Button, SelectField } from '../ui/controls';
import { formatNumber } from '../ui/format';
import { Card, Facts, Failure, Loaded } from '../ui/status';
import type { SectionProps } from './section';

/** The rest of a config is kept, and one that says nothing else is removed. */
function toggled(config: CompactionConfig | null): CompactionConfig | null {
  if (!config?.suspended) return { ...config, suspended: true };
  const saysMore = Object.keys(config).some((key) => key !== 'dataSource' && key !== 'suspended');
  return saysMore ? { ...config, suspended: false } : null;
}

function Automatic({ name }: SectionProps): ReactNode {
  const query = useLive(['compaction', name], (signal) =>
    Promise.all([fetchCompactionStatus(name, signal), fetchCompactionConfig(name, signal)]),
  );
  const configuring = useAction((config: CompactionConfig | null) =>
    setCompactionConfig(name, config),
  );
  return (
    <Card title="Automatic compaction">
      <Loaded query={query}>
        {([status, config]) => (
          <>
            <p className="muted">
              {config?.suspended
                ? 'It is off for this datasource.'
                : `It is on, and merges ${config ? 'chunks as this datasource’s config says' : 'chunks that have many small segments'}.`}
            </p>
            {status && (
              <Facts
                facts={{
                  'Segments waiting': formatNumber(status.segmentCountAwaitingCompaction),
                  Compact: formatNumber(status.segmentCountCompacted),
                  Skipped: formatNumber(status.segmentCountSkipped),
                }}
              />
            )}
            <Failure error={configuring.error ?? status?.message} />
            <div className="row">
              <Button onClick={() => configuring.mutate(toggled(config))}>
                {config?.suspended ? 'Turn on' : 'Turn off'}
              </Button>
            </div>
          </>
        )}
      </Loaded>
    </Card>
  );
}

function compactionTask({ name, start, end }: Summary, chunk: string): object {
  return {
    type: 'compact',
    dataSource: name,
    ioConfig: { type: 'compact', inputSpec: { type: 'interval', interval: `${start}/${end}` } },
    ...(chunk && { granularitySpec: { segmentGranularity: chunk } }),
  };
}

function Once({ summary }: { summary: Summary }): ReactNode {
  const [chunk, setChunk] = useState('');
  const compacting = useAction(() => submitTask(compactionTask(summary, chunk)));
  return (
    <Card title="Compact now">
      <p className="muted">Writes all published rows anew, in fewer segments. No row changes.</p>
      <div className="row of-fields">
        <SelectField
          label="Time chunks"
          options={[['', 'As they are'], 'hour', 'day', 'month', 'year']}
          onChange={setChunk}
        />
        <Button tone="primary" disabled={compacting.isPending} onClick={() => compacting.mutate()}>
          Compact
        </Button>
      </div>
      <Failure error={compacting.error} />
      {compacting.data && <TaskProgress id={compacting.data} />}
    </Card>
  );
}

export function Compaction({ name, summary }: SectionProps): ReactNode {
  return (
    <div className="cards">
      <Automatic name={name} />
      {summary && <Once summary={summary} />}
    </div>
  );
}
