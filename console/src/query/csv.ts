/** RFC 4180, made safe to open in a spreadsheet. */

import type { Cell, Result } from '../api/sql';
import { cellText } from '../ui/format';

// Spreadsheets look for a formula past any blanks.
const COULD_BE_FORMULA = /^(\s*[=+\-@]|[\t\r])/;
const NEEDS_QUOTES = /^$|[",;\t\r\n]/;
const BYTE_ORDER_MARK = '\uFEFF'; // Without it, Excel does not read UTF-8.

function textField(text: string): string {
  const inert = COULD_BE_FORMULA.test(text) ? `'${text}` : text;
  return NEEDS_QUOTES.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

function field(cell: Cell): string {
  if (cell === null) return '';
  const isNumber = typeof cell === 'number' || typeof cell === 'bigint';
  return isNumber ? String(cell) : textField(cellText(cell));
}

export function downloadCsv({ columns, rows }: Result): void {
  const header = columns.map(({ name }) => textField(name));
  const lines = [header, ...rows.map((row) => row.map(field))].map((line) => `${line.join()}\r\n`);
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob([BYTE_ORDER_MARK, ...lines], { type: 'text/csv' }));
  link.download = 'result.csv';
  link.click();
  URL.revokeObjectURL(link.href);
}
