import {
  use,
  useEffect,
  useEffectEvent,
  useRef,
  useState,
  type KeyboardEvent,
  type ReactNode,
} from 'react';
import uPlot from 'uplot';
import 'uplot/dist/uPlot.min.css';
import { ThemeContext } from '../shell/theme';
import { moveCursor } from './chartKeys';
import { formatCompact, formatNumber, formatTime } from './format';
import { Legend, seriesColour } from './status';

/** As many as the theme has colours. */
export const SERIES_MAX = 8;

export interface Lines {
  /** Ascending. Times are in milliseconds. */
  x: number[];
  isTime: boolean;
  series: { name: string; values: (number | null)[] }[];
}

interface LineChartProps {
  label: string;
  lines: Lines;
  /** Without it, brushing zooms the chart itself, and a double click or Escape zooms out. */
  onBrush?: (from: number, to: number) => void;
}

const BRUSH_PIXELS_MIN = 4;
const SECOND = 1000;
const DAY = 86_400 * SECOND;

// For each step between ticks: the usual label, and that where the year, the month or the day changes.
const TIME_LABELS = [
  [365 * DAY, '{YYYY}', null, null, null, null, null, null, 1],
  [28 * DAY, '{MMM}', '\n{YYYY}', null, null, null, null, null, 1],
  [DAY, '{MMM} {D}', '\n{YYYY}', null, null, null, null, null, 1],
  [60 * SECOND, '{HH}:{mm}', '\n{MMM} {D}', null, '\n{MMM} {D}', null, null, null, 1],
  [SECOND, '{HH}:{mm}:{ss}', '\n{MMM} {D}', null, '\n{MMM} {D}', null, null, null, 1],
  [1, '{ss}.{fff}', '\n{HH}:{mm}', null, null, null, '\n{HH}:{mm}', null, 1],
];

/** A canvas knows no CSS variables. */
function resolveColour(element: HTMLElement, colour: string): string {
  element.style.color = colour;
  return getComputedStyle(element).color;
}

function appearance(element: HTMLElement, seriesCount: number, isTime: boolean): uPlot.Options {
  const axis = {
    stroke: resolveColour(element, 'var(--muted)'),
    font: '11px Inter, sans-serif',
    ticks: { show: false },
    grid: { stroke: resolveColour(element, 'var(--line)'), width: 1 },
  };
  const series = Array.from({ length: seriesCount }, (_, index) => {
    const stroke = resolveColour(element, seriesColour(index));
    const fill = seriesCount === 1 ? stroke.replace(')', ', 0.12)') : undefined;
    return { stroke, fill, width: 1.75, spanGaps: true, points: { fill: stroke } };
  });
  return {
    width: element.clientWidth,
    height: element.clientHeight,
    ms: 1,
    tzDate: (time) => uPlot.tzDate(new Date(time), 'Etc/UTC'),
    legend: { show: false },
    scales: {
      x: { time: isTime },
      y: { range: (_, min, max) => uPlot.rangeNum(Math.min(min, 0), Math.max(max, 0), 0.1, true) },
    },
    axes: [
      {
        ...axis,
        grid: { show: false },
        size: 38,
        space: 80,
        ...(isTime && { values: TIME_LABELS }),
      },
      { ...axis, size: 52, values: (_, ticks) => ticks.map(formatCompact) },
    ],
    series: [{}, ...series],
  };
}

export function LineChart({ label, lines, onBrush }: LineChartProps): ReactNode {
  const { x, isTime, series } = lines;
  const theme = use(ThemeContext);
  const frame = useRef<HTMLDivElement>(null);
  const chart = useRef<uPlot>(null);
  const [pointed, setPointed] = useState<number | null>(null);

  function brush(plot: uPlot): void {
    const { left, width } = plot.select;
    if (width < BRUSH_PIXELS_MIN) return;
    const min = plot.posToVal(left, 'x');
    const max = plot.posToVal(left + width, 'x');
    plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
    if (onBrush) onBrush(min, max);
    else plot.setScale('x', { min, max });
  }
  const dragged = useEffectEvent(brush);

  function handleKey(event: KeyboardEvent): void {
    const plot = chart.current;
    if (!plot) return;
    if (event.key === 'Enter') brush(plot);
    else if (event.key === 'Escape') plot.setData(plot.data);
    else if (moveCursor(plot, event)) event.preventDefault();
  }

  useEffect(() => {
    const element = frame.current;
    if (!element) return;
    const options: uPlot.Options = {
      ...appearance(element, series.length, isTime),
      cursor: { y: false, drag: { setScale: false } },
      hooks: {
        setCursor: [({ cursor }) => setPointed(cursor.idx ?? null)],
        setSelect: [(plot) => dragged(plot)],
      },
    };
    const plot = new uPlot(options, undefined, element);
    chart.current = plot;
    const resizes = new ResizeObserver(() => {
      plot.setSize({ width: element.clientWidth, height: element.clientHeight });
    });
    resizes.observe(element);
    return () => {
      resizes.disconnect();
      plot.destroy();
    };
  }, [theme, series.length, isTime]);

  useEffect(() => {
    chart.current?.setData([x, ...series.map(({ values }) => values)]);
  }, [x, series, theme, isTime]);

  const pointedX = pointed === null ? undefined : x[pointed];
  const entries = series.map(({ name, values }) => {
    const value = pointed === null ? null : (values[pointed] ?? null);
    return (
      <>
        {name} <b>{value !== null && formatNumber(value)}</b>
      </>
    );
  });
  return (
    <figure className="chart" aria-label={label}>
      <div
        ref={frame}
        className="plot"
        role="application"
        tabIndex={0}
        aria-label="Arrows move, with Shift they select, and Enter zooms in"
        onKeyDown={handleKey}
      />
      <figcaption className="row">
        <Legend entries={entries} />
        <span className="spacer" />
        <span className="legend">
          {pointedX === undefined ? 'Drag to zoom' : (isTime ? formatTime : formatNumber)(pointedX)}
        </span>
      </figcaption>
    </figure>
  );
}
