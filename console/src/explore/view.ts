/** What is being explored. All of it is in the address, so that it can be shared. */

export interface Filter {
  column: string;
  /** As SQL casts it to text. */
  value: string | null;
  excludes: boolean;
}

export interface Span {
  start: number;
  end: number;
}

export interface View {
  datasource: string;
  /** "count", or a function and a column, as in "sum:price". */
  measure: string;
  /** A key of RECENT, or a span, or empty for all time. */
  time: string | Span;
  filters: Filter[];
}

const MINUTE = 60_000;
const DAY = 1440 * MINUTE;

/** These end at the latest row, so they follow live data and also suit old data. */
export const RECENT: Record<string, { label: string; millis: number }> = {
  PT15M: { label: 'Latest 15 minutes', millis: 15 * MINUTE },
  PT1H: { label: 'Latest hour', millis: 60 * MINUTE },
  P1D: { label: 'Latest day', millis: DAY },
  P7D: { label: 'Latest week', millis: 7 * DAY },
  P30D: { label: 'Latest 30 days', millis: 30 * DAY },
};

function readFilter(text: string, excludes: boolean): Filter[] {
  try {
    const [column, value] = JSON.parse(text) as unknown[];
    const isValid = typeof column === 'string' && (typeof value === 'string' || value === null);
    return isValid ? [{ column, value, excludes }] : [];
  } catch {
    return []; // The address was edited by hand. The page shows which filters are in force.
  }
}

function readTime(text: string): View['time'] {
  const [start = NaN, end = NaN] = text.split('/').map(Date.parse);
  if (start < end) return { start, end };
  return Object.hasOwn(RECENT, text) ? text : '';
}

export function isoInterval({ start, end }: Span): string {
  return `${new Date(start).toISOString()}/${new Date(end).toISOString()}`;
}

export function readView(search: URLSearchParams, firstDatasource: string): View {
  return {
    datasource: search.get('datasource') ?? firstDatasource,
    measure: search.get('measure') ?? 'count',
    time: readTime(search.get('time') ?? ''),
    filters: [
      ...search.getAll('is').flatMap((text) => readFilter(text, false)),
      ...search.getAll('not').flatMap((text) => readFilter(text, true)),
    ],
  };
}

export function writeView({ datasource, measure, time, filters }: View): URLSearchParams {
  const search = new URLSearchParams({ datasource });
  if (measure !== 'count') search.set('measure', measure);
  if (time) search.set('time', typeof time === 'string' ? time : isoInterval(time));
  for (const { column, value, excludes } of filters) {
    search.append(excludes ? 'not' : 'is', JSON.stringify([column, value]));
  }
  return search;
}

export function toggleFilter(view: View, filter: Filter): View {
  const isAbout = ({ column, value }: Filter): boolean =>
    column === filter.column && value === filter.value;
  const wasOn = view.filters.some((each) => isAbout(each) && each.excludes === filter.excludes);
  const others = view.filters.filter((each) => !isAbout(each));
  return { ...view, filters: wasOn ? others : [...others, filter] };
}
