import { useVirtualizer } from '@tanstack/react-virtual';
import { useId, useMemo, useRef, useState, type KeyboardEvent, type ReactNode } from 'react';
import { isNumeric, type Cell, type Result } from '../api/sql';
import { Dialog } from './Dialog';
import { cellText } from './format';

const ROW_HEIGHT = 28;
const HEADING_HEIGHT = 44;
const CHARACTER_WIDTH = 8;
const CELL_PADDING = 24;
const SHOWN_CHARACTERS = 60;
const MEASURED_ROWS = 200;
const PAGE_ROWS = 15;

interface Order {
  column: number;
  direction: 'ascending' | 'descending';
}

function columnWidths({ columns, rows }: Result): number[] {
  const measured = [...rows.slice(0, MEASURED_ROWS), ...rows.slice(-MEASURED_ROWS)];
  return columns.map(({ name }, index) => {
    const lengths = measured.map((row) => cellText(row[index] ?? null).length);
    const characters = Math.min(Math.max(9, name.length + 2, ...lengths), SHOWN_CHARACTERS);
    return characters * CHARACTER_WIDTH + CELL_PADDING;
  });
}

/** NULL is below every value, as in SQL. */
function compareCells(a: Cell, b: Cell): number {
  if (a === null || b === null) return Number(b === null) - Number(a === null);
  return a < b ? -1 : Number(a > b);
}

function sortRows(rows: Cell[][], order: Order | null): Cell[][] {
  if (!order) return rows;
  const { column, direction } = order;
  const sign = direction === 'ascending' ? 1 : -1;
  return rows.toSorted((a, b) => sign * compareCells(a[column] ?? null, b[column] ?? null));
}

function nextOrder(order: Order | null, column: number): Order | null {
  if (order?.column !== column) return { column, direction: 'ascending' };
  return order.direction === 'ascending' ? { column, direction: 'descending' } : null;
}

function stepOf({ key, ctrlKey }: KeyboardEvent): [rows: number, columns: number] | undefined {
  const steps: Record<string, [number, number]> = {
    ArrowUp: [-1, 0],
    ArrowDown: [1, 0],
    ArrowLeft: [0, -1],
    ArrowRight: [0, 1],
    PageUp: [-PAGE_ROWS, 0],
    PageDown: [PAGE_ROWS, 0],
    Home: ctrlKey ? [-Infinity, 0] : [0, -Infinity],
    End: ctrlKey ? [Infinity, 0] : [0, Infinity],
  };
  return steps[key];
}

function clamp(index: number, count: number): number {
  return Math.max(0, Math.min(index, count - 1));
}

/** Rows of data, of which only those in view are in the page. */
export function Grid({ label, result }: { label: string; result: Result }): ReactNode {
  const { columns } = result;
  const scroller = useRef<HTMLDivElement>(null);
  const activeId = useId();
  const [order, setOrder] = useState<Order | null>(null);
  const [active, setActive] = useState({ row: 0, column: 0 });
  const [isInspecting, setInspecting] = useState(false);
  const rows = useMemo(() => sortRows(result.rows, order), [result, order]);
  const widths = useMemo(() => columnWidths(result), [result]);
  const gutter = String(rows.length).length * CHARACTER_WIDTH + CELL_PADDING;
  const activeText = cellText(rows[active.row]?.[active.column] ?? null);

  const down = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    paddingStart: HEADING_HEIGHT,
    scrollPaddingStart: HEADING_HEIGHT,
    overscan: 12,
  });
  const across = useVirtualizer({
    horizontal: true,
    count: columns.length,
    getScrollElement: () => scroller.current,
    estimateSize: (index) => widths[index] ?? 0,
    // A new key makes it take the widths again.
    getItemKey: useMemo(() => (index: number) => `${index} ${widths[index] ?? 0}`, [widths]),
    paddingStart: gutter,
    overscan: 3,
  });
  const inView = across.getVirtualItems().flatMap(({ index, start, size }) => {
    const column = columns[index];
    if (!column) return [];
    const alignment = isNumeric(column) ? 'numeric' : '';
    return { ...column, index, alignment, style: { left: start, width: size } };
  });

  function handleKey(event: KeyboardEvent): void {
    if (event.target !== event.currentTarget) return;
    const step = stepOf(event);
    if (step) {
      const row = clamp(active.row + step[0], rows.length);
      const column = clamp(active.column + step[1], columns.length);
      setActive({ row, column });
      down.scrollToIndex(row);
      across.scrollToIndex(column);
    } else if (event.key === 'Enter') {
      setInspecting(rows.length > 0);
    } else {
      return;
    }
    event.preventDefault();
  }

  return (
    <>
      <div
        ref={scroller}
        className="grid"
        role="grid"
        tabIndex={0}
        aria-label={label}
        aria-rowcount={rows.length + 1}
        aria-activedescendant={activeId}
        onKeyDown={handleKey}
        onDoubleClick={(event) => setInspecting(event.target === document.getElementById(activeId))}
      >
        <div
          style={{
            position: 'relative',
            height: down.getTotalSize(),
            width: across.getTotalSize(),
            minWidth: '100%',
          }}
        >
          <div role="row" className="heading" aria-rowindex={1}>
            {inView.map(({ index, name, type, alignment, style }) => {
              const direction = order?.column === index ? order.direction : undefined;
              return (
                <div
                  key={index}
                  role="columnheader"
                  aria-sort={direction}
                  className={alignment}
                  style={style}
                >
                  <button title={name} onClick={() => setOrder(nextOrder(order, index))}>
                    <span className="clipped">
                      {name} {direction && (direction === 'ascending' ? '↑' : '↓')}
                    </span>
                    <span className="muted">{type}</span>
                  </button>
                </div>
              );
            })}
          </div>
          {down.getVirtualItems().map(({ index: row, start }) => (
            <div key={row} role="row" aria-rowindex={row + 2} style={{ top: start }}>
              <div role="rowheader" style={{ width: gutter }}>
                {row + 1}
              </div>
              {inView.map(({ index: column, alignment, style }) => {
                const cell = rows[row]?.[column] ?? null;
                const isActive = row === active.row && column === active.column;
                return (
                  <div
                    key={column}
                    id={isActive ? activeId : undefined}
                    role="gridcell"
                    aria-selected={isActive}
                    className={cell === null ? `${alignment} null` : alignment}
                    style={style}
                    onMouseDown={() => setActive({ row, column })}
                  >
                    {cellText(cell)
                      .slice(0, 4 * SHOWN_CHARACTERS)
                      .replaceAll('\n', '↵')}
                  </div>
                );
              })}
            </div>
          ))}
        </div>
      </div>
      {isInspecting && (
        <Dialog title={columns[active.column]?.name ?? ''} onClose={() => setInspecting(false)}>
          <pre>{activeText}</pre>
        </Dialog>
      )}
    </>
  );
}
