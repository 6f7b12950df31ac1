import { ChartLine } from 'lucide-react';
import { useMemo, useState, type ReactNode } from 'react';
import { isNumeric, isTime, type Cell, type Result } from '../api/sql';
import { Bars } from '../ui/Bars';
import { SelectField, type Option } from '../ui/controls';
import { cellText, formatNumber } from '../ui/format';
import { LineChart, SERIES_MAX, type Lines } from '../ui/LineChart';
import { Empty } from '../ui/status';

const BARS_MAX = 100;
const NONE = -1;

/** Places among the result's columns. */
interface Axes {
  x: number;
  y: number;
  split: number;
}

function likelyAxes({ columns }: Result): Axes {
  const time = columns.findIndex(isTime);
  const text = columns.findIndex(({ type }) => type === 'VARCHAR');
  const x = [time, text, 0].find((index) => index !== NONE) ?? 0;
  const y = columns.findIndex((column, index) => isNumeric(column) && index !== x);
  return { x, y: y === NONE ? columns.findIndex(isNumeric) : y, split: x === time ? text : NONE };
}

function numberOf(cell: Cell | undefined, isDate = false): number | null {
  const number = isDate && typeof cell === 'string' ? Date.parse(cell) : Number(cell ?? NaN);
  return Number.isFinite(number) ? number : null;
}

/** Rows that fall on one point are added up. The largest series come first. */
function linesOf({ columns, rows }: Result, axes: Axes): Lines {
  const xColumn = columns[axes.x];
  const xIsTime = xColumn !== undefined && isTime(xColumn);
  const pointsByName = new Map<string, Map<number, number>>();
  for (const row of rows) {
    const x = numberOf(row[axes.x], xIsTime);
    const y = numberOf(row[axes.y]);
    if (x === null || y === null) continue;
    const name = cellText((axes.split === NONE ? columns[axes.y]?.name : row[axes.split]) ?? null);
    const points = pointsByName.get(name) ?? new Map<number, number>();
    pointsByName.set(name, points.set(x, (points.get(x) ?? 0) + y));
  }
  const largest = [...pointsByName]
    .map(([name, points]) => ({
      name,
      points,
      size: [...points.values()].reduce((sum, y) => sum + Math.abs(y), 0),
    }))
    .sort((a, b) => b.size - a.size)
    .slice(0, SERIES_MAX);
  const x = [...new Set(largest.flatMap(({ points }) => [...points.keys()]))].sort((a, b) => a - b);
  const series = largest.map(({ name, points }) => ({
    name,
    values: x.map((at) => points.get(at) ?? null),
  }));
  return { x, isTime: xIsTime, series };
}

export function ResultChart({ result }: { result: Result }): ReactNode {
  const { columns, rows } = result;
  const [axes, setAxes] = useState(() => likelyAxes(result));
  const xColumn = columns[axes.x];
  const isContinuous = xColumn !== undefined && (isTime(xColumn) || isNumeric(xColumn));
  const lines = useMemo(() => isContinuous && linesOf(result, axes), [result, axes, isContinuous]);
  if (axes.y === NONE || rows.length === 0) {
    return <Empty icon={ChartLine} title="A chart needs rows with a column of numbers" />;
  }

  const all = columns.map(({ name }, index): Option => [String(index), name]);
  const numeric = all.filter((_, index) => columns[index] && isNumeric(columns[index]));
  const chooser = (axis: keyof Axes, label: string, options: Option[]): ReactNode => (
    <SelectField
      label={label}
      options={options}
      value={axes[axis]}
      onChange={(index) => setAxes({ ...axes, [axis]: Number(index) })}
    />
  );
  const bars = rows
    .slice(0, BARS_MAX)
    .map((row) => ({ key: row[axes.x] ?? null, value: row[axes.y] ?? null }));
  return (
    <div className="result-view">
      <div className="row of-fields">
        {chooser('y', 'Show', numeric)}
        {chooser('x', 'By', all)}
        {lines && chooser('split', 'Split by', [[String(NONE), 'Nothing'], ...all])}
        <span className="muted">
          {lines && lines.series.length === SERIES_MAX && `The ${SERIES_MAX} largest series`}
          {!lines &&
            rows.length > BARS_MAX &&
            `The first ${BARS_MAX} of ${formatNumber(rows.length)} rows`}
        </span>
      </div>
      {lines ? <LineChart label="Chart of the result" lines={lines} /> : <Bars bars={bars} />}
    </div>
  );
}
