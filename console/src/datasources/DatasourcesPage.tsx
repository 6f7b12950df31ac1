import { ChartArea, SquareTerminal, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { fetchSummaries, markUnused, type Summary } from '../api/datasources';
import { useLive } from '../api/live';
import { identifier } from '../api/sql';
import { addressOf, Link, navigate, useSearch } from '../shell/location';
import { Tabs } from '../ui/controls';
import { DangerButton } from '../ui/Dialog';
import { countOf, formatBytes, formatNumber, formatSpan } from '../ui/format';
import { List } from '../ui/List';
import { Badge, Facts, Loaded, Meter, NoDatasources, Warning } from '../ui/status';
import { Columns } from './Columns';
import { Compaction } from './Compaction';
import { History } from './History';
import { Retention } from './Retention';
import type { SectionProps } from './section';
import { Timeline } from './Timeline';
import './datasources.css';

const SECTIONS = { Columns, Timeline, Retention, Compaction, History };
const TABS = Object.keys(SECTIONS) as (keyof typeof SECTIONS)[];

function Availability({ summary: { segments, available, live } }: { summary: Summary }): ReactNode {
  if (available < segments)
    return <Badge tone="warn">{countOf(segments - available, 'segment')} not loaded</Badge>;
  return <Badge tone="good">{live > 0 ? 'Live' : 'Served'}</Badge>;
}

function Overview({ summaries }: { summaries: Summary[] }): ReactNode {
  if (summaries.length === 0) return <NoDatasources />;
  const largest = Math.max(...summaries.map(({ bytes }) => bytes));
  return (
    <>
      <h1>Datasources</h1>
      <div className="card">
        <List
          label="Datasources"
          items={summaries}
          keyOf={({ name }) => name}
          columns={[
            {
              title: 'Name',
              kind: 'wraps',
              cell: ({ name }) => <Link href={addressOf('datasources', { name })}>{name}</Link>,
            },
            { title: 'State', cell: (summary) => <Availability summary={summary} /> },
            { title: 'Time, in UTC', cell: ({ start, end }) => formatSpan(start, end) },
            { title: 'Published rows', kind: 'numeric', cell: ({ rows }) => formatNumber(rows) },
            { title: 'Segments', kind: 'numeric', cell: ({ segments }) => formatNumber(segments) },
            { title: 'Size', kind: 'numeric', cell: ({ bytes }) => formatBytes(bytes) },
            {
              title: '',
              cell: ({ name, bytes }) => (
                <Meter label={`Size of ${name}`} parts={[bytes]} total={largest} />
              ),
            },
          ]}
        />
      </div>
    </>
  );
}

function Heading({ summary }: { summary: Summary }): ReactNode {
  const { name, rows, segments, live, bytes, start, end } = summary;
  async function drop(): Promise<void> {
    await markUnused(name);
    navigate(addressOf('datasources', { name, tab: 'history' }));
  }
  return (
    <>
      <div className="row">
        <h1>{name}</h1>
        <Availability summary={summary} />
        <span className="spacer" />
        <Link className="button" href={addressOf('explore', { datasource: name })}>
          <ChartArea /> Explore
        </Link>
        <Link
          className="button"
          href={addressOf('query', { q: `SELECT *\nFROM ${identifier(name)}\nLIMIT 100` })}
        >
          <SquareTerminal /> Query
        </Link>
        <DangerButton icon={Trash2} verb="Drop" question={`Drop ${name}?`} act={drop}>
          <p>
            This removes {countOf(rows, 'row')} in {countOf(segments - live, 'segment')} (
            {formatBytes(bytes)}) from queries. Their files stay for the grace period, by default 7
            days, in which this can be undone.
          </p>
          {live > 0 && <Warning>A stream is writing to it, and its unpublished rows stay.</Warning>}
        </DangerButton>
      </div>
      <Facts
        facts={{
          'Published rows': formatNumber(rows),
          Size: formatBytes(bytes),
          Segments: formatNumber(segments),
          'Time, in UTC': formatSpan(start, end),
        }}
      />
    </>
  );
}

function Datasource({ name, summary }: SectionProps): ReactNode {
  const wanted = useSearch().get('tab');
  const tab = TABS.find((each) => each.toLowerCase() === wanted) ?? 'Columns';
  const Section = SECTIONS[tab];
  return (
    <>
      {summary ? (
        <Heading summary={summary} />
      ) : (
        <>
          <h1>{name}</h1>
          <Warning>This datasource has no rows.</Warning>
        </>
      )}
      <Tabs
        label="About the datasource"
        tabs={TABS}
        current={tab}
        onChange={(next) => navigate(addressOf('datasources', { name, tab: next.toLowerCase() }))}
      />
      <Section key={name} name={name} summary={summary} />
    </>
  );
}

export default function DatasourcesPage(): ReactNode {
  const name = useSearch().get('name');
  return (
    <div className="page">
      <Loaded query={useLive(['datasources'], fetchSummaries)}>
        {(summaries) =>
          name === null ? (
            <Overview summaries={summaries} />
          ) : (
            <Datasource name={name} summary={summaries.find((each) => each.name === name)} />
          )
        }
      </Loaded>
    </div>
  );
}
