import { useState, type ReactNode } from 'react';
import { fetchChunks, type Chunk } from '../api/datasources';
import { useLive } from '../api/live';
import { Button } from '../ui/controls';
import { countOf, formatBytes, formatNumber, formatSpan, formatTime } from '../ui/format';
import { List } from '../ui/List';
import { Badge, Card, Legend, Loaded, seriesColour } from '../ui/status';
import type { SectionProps } from './section';

const CHUNKS_AT_A_TIME = 50;
const STATES = ['Served', 'Live', 'Not loaded', 'Replaced'] as const;

function stateOf({ overshadowed, live, replicas }: Chunk): (typeof STATES)[number] {
  if (overshadowed) return 'Replaced';
  if (live > 0) return 'Live';
  return replicas > 0 ? 'Served' : 'Not loaded';
}

function keyOf({ start, end, version }: Chunk): string {
  return `${start} ${end} ${version}`;
}

function Skyline({
  chunks,
  onChoose,
}: {
  chunks: Chunk[];
  onChoose: (chunk: Chunk) => void;
}): ReactNode {
  const dated = chunks
    .map((chunk) => ({ chunk, start: Date.parse(chunk.start), end: Date.parse(chunk.end) }))
    .filter(({ start, end }) => start < end);
  if (dated.length === 0) return null;
  const first = Math.min(...dated.map(({ start }) => start));
  const last = Math.max(...dated.map(({ end }) => end));
  const largest = Math.max(1, ...chunks.map(({ bytes }) => bytes));
  const share = (millis: number): string => `${(100 * millis) / (last - first)}%`;
  return (
    <div>
      <div className="skyline" role="img" aria-label="The size of each chunk">
        {dated.map(({ chunk, start, end }) => (
          <div
            key={keyOf(chunk)}
            title={`${formatSpan(start, end)}: ${countOf(chunk.rows, 'row')}, ${formatBytes(chunk.bytes)}`}
            style={{
              left: share(start - first),
              width: share(end - start),
              height: `${(100 * chunk.bytes) / largest}%`,
              background: seriesColour(STATES.indexOf(stateOf(chunk))),
            }}
            onClick={() => onChoose(chunk)}
          />
        ))}
      </div>
      <p className="legend">
        {formatTime(first)} <span className="spacer" /> {formatTime(last)}
      </p>
    </div>
  );
}

export function Timeline({ name }: SectionProps): ReactNode {
  const [shown, setShown] = useState(CHUNKS_AT_A_TIME);
  const [chosenStart, setChosenStart] = useState<string | null>(null);
  return (
    <Card title="Time chunks" actions={<Legend entries={[...STATES]} />}>
      <Loaded query={useLive(['chunks', name], (signal) => fetchChunks(name, signal))}>
        {(chunks) => {
          const listed = chunks.filter(({ start }) => (chosenStart ?? start) === start).reverse();
          return (
            <>
              <Skyline chunks={chunks} onChoose={({ start }) => setChosenStart(start)} />
              <List
                label="Chunks"
                items={listed.slice(0, shown)}
                keyOf={keyOf}
                columns={[
                  { title: 'Chunk, in UTC', cell: ({ start, end }) => formatSpan(start, end) },
                  {
                    title: 'State',
                    cell: (chunk) => (
                      <Badge tone={stateOf(chunk) === 'Served' ? 'good' : 'plain'}>
                        {stateOf(chunk)}
                      </Badge>
                    ),
                  },
                  {
                    title: 'Version',
                    cell: ({ version }) => <code className="muted">{version}</code>,
                  },
                  {
                    title: 'Segments',
                    kind: 'numeric',
                    cell: ({ segments }) => formatNumber(segments),
                  },
                  { title: 'Rows', kind: 'numeric', cell: ({ rows }) => formatNumber(rows) },
                  { title: 'Size', kind: 'numeric', cell: ({ bytes }) => formatBytes(bytes) },
                  { title: 'Replicas', kind: 'numeric', cell: ({ replicas }) => replicas },
                  {
                    title: 'Rules ask for',
                    kind: 'numeric',
                    cell: ({ replicasWanted }) => replicasWanted,
                  },
                ]}
              />
              {listed.length > shown && (
                <Button onClick={() => setShown(shown + CHUNKS_AT_A_TIME)}>
                  Show earlier chunks
                </Button>
              )}
              {chosenStart !== null && (
                <Button onClick={() => setChosenStart(null)}>Show all chunks</Button>
              )}
            </>
          );
        }}
      </Loaded>
    </Card>
  );
}
