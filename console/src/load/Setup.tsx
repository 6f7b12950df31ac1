import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Braces, Upload } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { datasourcesOf, useTables } from '../api/catalog';
import { infer, type Hints, type Inference } from '../api/ingestion';
import { toJson } from '../api/json';
import { useAction } from '../api/live';
import { submitSupervisor } from '../api/streams';
import { submitTask } from '../api/tasks';
import { addressOf, navigate } from '../shell/location';
import { Button, TextField } from '../ui/controls';
import { DangerButton, Dialog } from '../ui/Dialog';
import { countOf } from '../ui/format';
import { Failure, Warning } from '../ui/status';
import { Preview } from './Preview';
import { ColumnSettings, ReadingSettings, StorageSettings } from './settings';
import type { Input } from './SourcePicker';
import { loadingSpec, samplerSpec, type Choices } from './spec';

function firstChoices({ name, source }: Input): Choices {
  const fileName = name.split('?')[0]?.split('/').findLast(Boolean) ?? '';
  const stem = 'topic' in source ? name : (fileName.split('.')[0] ?? '');
  return {
    datasource: stem || 'events',
    replaces: false,
    uses: new Map(),
    chunk: '',
    rollup: '',
    partitioning: 'dynamic',
    partitionColumn: '',
  };
}

function describe({ description, rows, complete }: Inference): string {
  return `${description} · ${complete ? '' : 'judged by '}${countOf(rows, 'row')}`;
}

export function Setup({ input, onLeave }: { input: Input; onLeave: () => void }): ReactNode {
  const { source } = input;
  const isStream = 'topic' in source;
  const [hints, setHints] = useState<Hints>({});
  const [choices, setChoices] = useState(() => firstChoices(input));
  const [showsSpec, setShowsSpec] = useState(false);
  const choose = (changes: Partial<Choices>): void => setChoices({ ...choices, ...changes });
  const exists = datasourcesOf(useTables().data ?? []).some(
    ({ name }) => name === choices.datasource,
  );

  // Only a datasource that exists has a say in the types, so typing a new name asks nothing.
  const request = {
    ...source,
    ...hints,
    dataSource: exists ? choices.datasource : '',
    replace: choices.replaces,
  };
  const inferring = useQuery({
    queryKey: ['infer', request],
    queryFn: ({ signal }) => infer(request, signal),
    placeholderData: keepPreviousData,
    staleTime: Infinity,
    meta: { isFixed: true },
  });
  const inference = inferring.data;
  const spec = inference && loadingSpec(source, inference, choices);

  async function start(): Promise<void> {
    const rows = inference?.complete ? String(inference.rows) : '';
    const job: Record<string, string> = isStream
      ? { supervisor: await submitSupervisor(spec) }
      : { task: await submitTask(spec), rows };
    navigate(addressOf('load', { into: choices.datasource, ...job }));
    onLeave();
  }
  const starting = useAction(start);
  const isReady = inferring.isSuccess && !inferring.isPlaceholderData && !starting.isPending;

  return (
    <>
      <div className="row of-fields">
        <div className="spacer clipped">
          <h1 className="clipped">{input.name}</h1>
          <p className="muted clipped">
            {inferring.isFetching ? 'Reading…' : inference ? describe(inference) : 'Not read'}
          </p>
        </div>
        <TextField
          label="Datasource"
          value={choices.datasource}
          onChange={(event) => choose({ datasource: event.target.value })}
        />
        <Button onClick={onLeave}>Back</Button>
        <Button icon={Braces} disabled={!spec} onClick={() => setShowsSpec(true)}>
          Spec
        </Button>
        {isReady && exists && choices.replaces ? (
          <DangerButton
            verb="Replace"
            question={`Replace rows of ${choices.datasource}?`}
            act={start}
          >
            <p>
              This removes the rows of every {choices.chunk || inference?.segmentGranularity} chunk
              in which the input has a row. Other chunks stay, and the datasource’s history can undo
              it.
            </p>
          </DangerButton>
        ) : (
          <Button
            tone="primary"
            icon={Upload}
            disabled={!isReady}
            onClick={() => starting.mutate()}
          >
            {exists ? 'Append' : 'Load'}
          </Button>
        )}
      </div>
      <Failure error={inferring.error ?? starting.error} />
      {inference?.warnings.map((warning) => (
        <Warning key={warning}>{warning}</Warning>
      ))}
      {inference && !inference.timestampSpec.format && (
        <Warning>No column is the time, so every row will be at 1970-01-01.</Warning>
      )}
      <div className="setup">
        <div className="stack">
          <ReadingSettings
            inference={inference}
            hints={hints}
            onChange={(changes) => setHints({ ...hints, ...changes })}
          />
          {inference && (
            <>
              <StorageSettings
                inference={inference}
                choices={choices}
                onChange={choose}
                isStream={isStream}
              />
              <ColumnSettings inference={inference} choices={choices} onChange={choose} />
            </>
          )}
        </div>
        {inference && <Preview spec={samplerSpec(source, inference, choices)} />}
      </div>
      {showsSpec && (
        <Dialog title="The spec that will be submitted" wide onClose={() => setShowsSpec(false)}>
          <pre tabIndex={0}>{toJson(spec, 2)}</pre>
        </Dialog>
      )}
    </>
  );
}
