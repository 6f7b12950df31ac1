import { useMutation } from '@tanstack/react-query';
import { FileUp } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { upload, type Source } from '../api/ingestion';
import { Button, Field, Tabs, TextField } from '../ui/controls';
import { formatBytes } from '../ui/format';
import { Failure, Meter } from '../ui/status';

export interface Input {
  /** Of a file, a URL or a topic. */
  name: string;
  source: Source;
}

interface PickerProps {
  onPick: (input: Input) => void;
}

function FileDrop({ onPick }: PickerProps): ReactNode {
  const [isHovered, setHovered] = useState(false);
  const [progress, setProgress] = useState({ sent: 0, total: 0 });
  const sending = useMutation({
    mutationFn: async (chosen: File[]): Promise<Input> => {
      const total = chosen.reduce((sum, { size }) => sum + size, 0);
      const files = [];
      let done = 0;
      for (const file of chosen) {
        const id = await upload(file, (bytes) => setProgress({ sent: done + bytes, total }));
        files.push({ upload: id, name: file.name });
        done += file.size;
      }
      return {
        name: chosen.map(({ name }) => name).join(', '),
        source: { inputSource: { type: 'upload', files } },
      };
    },
  });

  function take(files: FileList | null): void {
    if (files?.length && !sending.isPending) sending.mutate([...files], { onSuccess: onPick });
  }

  return (
    <>
      <label
        className="drop empty"
        data-hovered={isHovered}
        onDragOver={(event) => {
          event.preventDefault();
          setHovered(true);
        }}
        onDragLeave={() => setHovered(false)}
        onDrop={(event) => {
          event.preventDefault();
          setHovered(false);
          take(event.dataTransfer.files);
        }}
      >
        <FileUp />
        <h2>Drop files here, or choose them</h2>
        {sending.isPending ? (
          <>
            <Meter label="Sent" parts={[progress.sent]} total={progress.total} />
            Sent {formatBytes(progress.sent)} of {formatBytes(progress.total)}
          </>
        ) : (
          'CSV, TSV or JSON, plain or in gzip or zstd; Parquet, ORC or Arrow'
        )}
        <input type="file" multiple onChange={(event) => take(event.target.files)} />
      </label>
      <Failure error={sending.error} />
    </>
  );
}

type Entry = (name: string) => string;

function SourceForm(
  props: PickerProps & { inputOf: (entry: Entry) => Input; children: ReactNode },
): ReactNode {
  return (
    <form
      className="card source-form"
      onSubmit={(event) => {
        event.preventDefault();
        const data = new FormData(event.currentTarget);
        props.onPick(props.inputOf((name) => (data.get(name) as string).trim()));
      }}
    >
      {props.children}
      <Button type="submit" tone="primary">
        Preview
      </Button>
    </form>
  );
}

function urlInput(entry: Entry): Input {
  return { name: entry('url'), source: { inputSource: { type: 'http', uris: [entry('url')] } } };
}

function s3Input(entry: Entry): Input {
  const inputSource = {
    type: 's3',
    prefixes: [entry('prefix')],
    endpointConfig: {
      url: entry('endpoint') || undefined,
      signingRegion: entry('region') || undefined,
    },
    ...(entry('key') && {
      properties: { accessKeyId: entry('key'), secretAccessKey: entry('secret') },
    }),
  };
  return { name: entry('prefix'), source: { inputSource } };
}

function kafkaInput(entry: Entry): Input {
  const consumerProperties: Record<string, string> = { 'bootstrap.servers': entry('brokers') };
  for (const line of entry('properties').split('\n')) {
    const [name = '', ...value] = line.split('=');
    if (name.trim()) consumerProperties[name.trim()] = value.join('=').trim();
  }
  return { name: entry('topic'), source: { topic: entry('topic'), consumerProperties } };
}

const KINDS = ['File', 'URL', 'S3', 'Kafka'] as const;

export function SourcePicker({ onPick }: PickerProps): ReactNode {
  const [kind, setKind] = useState<(typeof KINDS)[number]>('File');
  return (
    <>
      <h1>Load data</h1>
      <Tabs label="Sources" tabs={KINDS} current={kind} onChange={setKind} />
      {kind === 'File' && <FileDrop onPick={onPick} />}
      {kind === 'URL' && (
        <SourceForm inputOf={urlInput} onPick={onPick}>
          <TextField
            label="Address of a file"
            name="url"
            type="url"
            required
            placeholder="https://example.com/events.csv.gz"
          />
        </SourceForm>
      )}
      {kind === 'S3' && (
        <SourceForm inputOf={s3Input} onPick={onPick}>
          <TextField label="Prefix" name="prefix" required placeholder="s3://bucket/events/" />
          <TextField
            label="Endpoint"
            name="endpoint"
            placeholder="That of deep storage, or Amazon’s"
          />
          <TextField label="Region" name="region" placeholder="Optional" />
          <TextField
            label="Access key id"
            name="key"
            autoComplete="off"
            placeholder="The server’s own, if it allows that"
          />
          <TextField label="Secret access key" name="secret" type="password" autoComplete="off" />
        </SourceForm>
      )}
      {kind === 'Kafka' && (
        <SourceForm inputOf={kafkaInput} onPick={onPick}>
          <TextField label="Brokers" name="brokers" required placeholder="localhost:9092" />
          <TextField label="Topic" name="topic" required />
          <Field label="Other consumer properties, one on each line">
            {(id) => (
              <textarea id={id} name="properties" rows={3} placeholder="security.protocol=SSL" />
            )}
          </Field>
        </SourceForm>
      )}
    </>
  );
}
