/** Values as people read them. All times are in UTC. */

import { toJson } from '../api/json';
import type { Cell } from '../api/sql';

const GROUPED = new Intl.NumberFormat('en', { maximumFractionDigits: 2 });
const SMALL = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });
const COMPACT = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 4 });
const BYTE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'];

export function formatNumber(number: number | bigint): string {
  return (number > -1 && number < 1 ? SMALL : GROUPED).format(number);
}

export function formatCompact(number: number): string {
  return COMPACT.format(number);
}

export function countOf(count: number, noun: string): string {
  return `${formatNumber(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function formatBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), BYTE_UNITS.length - 1);
  return `${(bytes / 1024 ** power).toFixed(power === 0 ? 0 : 1)} ${BYTE_UNITS[power] ?? ''}`;
}

export function formatDuration(millis: number): string {
  if (millis < 10) return `${Number(millis.toFixed(1))} ms`;
  if (millis < 1000) return `${Math.round(millis)} ms`;
  if (millis < 60_000) return `${(millis / 1000).toFixed(1)} s`;
  const minutes = Math.floor(millis / 60_000);
  if (minutes < 60) return `${minutes} min ${Math.floor(millis / 1000) % 60} s`;
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** To the second, or just the date at midnight. */
export function formatTime(time: string | number): string {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return 'any time'; // The bounds of eternity.
  return date.toISOString().slice(0, -5).replace('T00:00:00', '').replace('T', ' ');
}

export function formatSpan(start: string | number, end: string | number): string {
  return `${formatTime(start)} to ${formatTime(end)}`;
}

export function formatIntervals(intervals: string[]): string {
  const spans = intervals.map((interval) => interval.split('/').map(formatTime).join(' to '));
  const rest = spans.splice(3);
  return spans.join(', ') + (rest.length > 0 ? ` and ${rest.length} more` : '');
}

/** SUCCESS and middle_manager become Success and Middle manager. */
export function formatState(state: string): string {
  return state.charAt(0).toUpperCase() + state.slice(1).toLowerCase().replaceAll('_', ' ');
}

/** Exactly what the server sent. */
export function cellText(cell: Cell): string {
  return typeof cell === 'object' ? toJson(cell) : String(cell);
}
