import { Pause, Radio, X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { datasourcesOf, useTables, type Table } from '../api/catalog';
import type { Result } from '../api/sql';
import { addressOf, navigate, useSearch } from '../shell/location';
import { Button, SelectField, type Option } from '../ui/controls';
import { formatSpan } from '../ui/format';
import { Failure, Loaded, NoDatasources } from '../ui/status';
import { TimePanel, TopValuesPanel, usePanelQuery } from './panels';
import { boundsSql, dimensionsOf, measuresOf, ROW_COUNT } from './queries';
import { readView, RECENT, toggleFilter, writeView, type Span, type View } from './view';
import './explore.css';

const PANELS_AT_A_TIME = 12;
const BRUSHED = 'brushed';

function show(view: View): void {
  navigate(addressOf('explore', writeView(view)));
}

function spanOfData({ rows }: Result): Span {
  const [start = 0, last = 0] = (rows[0] ?? []).map((time) =>
    typeof time === 'string' ? Date.parse(time) : 0,
  );
  return { start, end: last + 1 };
}

function chosenSpan({ time }: View, data: Span): Span | null {
  if (typeof time !== 'string') return time;
  const recent = RECENT[time];
  return recent ? { start: data.end - recent.millis, end: data.end } : null;
}

function Chip({ text, onRemove }: { text: string; onRemove: () => void }): ReactNode {
  return (
    <button className="chip" aria-label={`Remove the filter ${text}`} onClick={onRemove}>
      <span className="clipped">{text}</span> <X />
    </button>
  );
}

function Chips({ view }: { view: View }): ReactNode {
  const { time, filters } = view;
  return (
    <div className="row chips">
      {typeof time !== 'string' && (
        <Chip
          text={formatSpan(time.start, time.end)}
          onRemove={() => show({ ...view, time: '' })}
        />
      )}
      {filters.map((filter, index) => (
        <Chip
          key={index}
          text={`${filter.column} ${filter.excludes ? 'is not' : 'is'} ${filter.value ?? 'null'}`}
          onRemove={() => show(toggleFilter(view, filter))}
        />
      ))}
      {filters.length === 0 && typeof time === 'string' && (
        <span className="muted">Click a value to filter by it, or drag across the chart.</span>
      )}
    </div>
  );
}

function Panels({ table, view, isLive }: { table: Table; view: View; isLive: boolean }): ReactNode {
  const [shown, setShown] = useState(PANELS_AT_A_TIME);
  const measure = measuresOf(table).find(({ id }) => id === view.measure) ?? ROW_COUNT;
  const dimensions = dimensionsOf(table);
  return (
    <Loaded query={usePanelQuery(boundsSql(table), isLive)}>
      {(bounds) => {
        const all = spanOfData(bounds);
        const scope = { table, measure, filters: view.filters, span: chosenSpan(view, all) };
        return (
          <>
            <TimePanel
              scope={scope}
              isLive={isLive}
              span={scope.span ?? all}
              onBrush={(time) => show({ ...view, time })}
            />
            <div className="dimensions">
              {dimensions.slice(0, shown).map(({ name }) => (
                <TopValuesPanel
                  key={name}
                  column={name}
                  scope={scope}
                  isLive={isLive}
                  onToggle={(filter) => show(toggleFilter(view, filter))}
                />
              ))}
            </div>
            {dimensions.length > shown && (
              <Button onClick={() => setShown(shown + PANELS_AT_A_TIME)}>
                Show more dimensions
              </Button>
            )}
          </>
        );
      }}
    </Loaded>
  );
}

function Explorer({ datasources }: { datasources: Table[] }): ReactNode {
  const search = useSearch();
  const [isLive, setLive] = useState(true);
  const [first] = datasources;
  if (!first) return <NoDatasources />;

  const view = readView(search, first.name);
  const table = datasources.find(({ name }) => name === view.datasource);
  const names = datasources.map(({ name }) => name);
  const times: Option[] = [
    ['', 'All time'],
    ...Object.entries(RECENT).map(([period, { label }]): Option => [period, label]),
  ];
  if (typeof view.time !== 'string') times.push([BRUSHED, 'Chosen in the chart']);
  return (
    <>
      <div className="row of-fields">
        <SelectField
          label="Datasource"
          options={table ? names : [view.datasource, ...names]}
          value={view.datasource}
          onChange={(datasource) => show(readView(new URLSearchParams(), datasource))}
        />
        <SelectField
          label="Measure"
          options={(table ? measuresOf(table) : []).map(({ id, label }) => [id, label])}
          value={view.measure}
          onChange={(measure) => show({ ...view, measure })}
        />
        <SelectField
          label="Time, in UTC"
          options={times}
          value={typeof view.time === 'string' ? view.time : BRUSHED}
          onChange={(time) => show({ ...view, time })}
        />
        <span className="spacer" />
        <Button
          icon={isLive ? Radio : Pause}
          aria-pressed={isLive}
          onClick={() => setLive(!isLive)}
        >
          {isLive ? 'Live' : 'Paused'}
        </Button>
      </div>
      <Chips view={view} />
      {table ? (
        <Panels key={table.name} table={table} view={view} isLive={isLive} />
      ) : (
        <Failure error={`There is no datasource ${view.datasource}.`} />
      )}
    </>
  );
}

export default function ExplorePage(): ReactNode {
  return (
    <div className="page explore">
      <Loaded query={useTables()}>
        {(tables) => <Explorer datasources={datasourcesOf(tables)} />}
      </Loaded>
    </div>
  );
}
