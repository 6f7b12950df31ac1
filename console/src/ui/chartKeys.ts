/** What the mouse does in a chart, by keyboard. */

import type { KeyboardEvent } from 'react';
import type uPlot from 'uplot';

const STEPS_ACROSS = 50;
const DIRECTIONS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };

/** Arrows move the cursor, and with Shift they select. Says whether the key was one of them. */
export function moveCursor(plot: uPlot, { key, shiftKey }: KeyboardEvent): boolean {
  const direction = DIRECTIONS[key];
  if (!direction) return false;
  const { clientWidth: width, clientHeight: height } = plot.over;
  const from = Math.max(plot.cursor.left ?? 0, 0);
  const to = Math.max(0, Math.min(from + (direction * width) / STEPS_ACROSS, width));
  const anchor = shiftKey ? farEndOfSelection(plot, from) : to;
  plot.setCursor({ left: to, top: 0 });
  plot.setSelect(
    { left: Math.min(anchor, to), width: Math.abs(to - anchor), top: 0, height },
    false,
  );
  return true;
}

function farEndOfSelection({ select: { left, width } }: uPlot, cursor: number): number {
  if (width === 0) return cursor;
  return cursor < left + width / 2 ? left + width : left;
}
