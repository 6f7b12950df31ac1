import { Minus } from 'lucide-react';
import type { CSSProperties, ReactNode } from 'react';
import type { Cell } from '../api/sql';
import { IconButton } from './controls';
import { cellText, formatNumber } from './format';

export interface Bar {
  key: Cell;
  value: Cell;
}

interface BarsProps {
  bars: Bar[];
  /** Makes the bars buttons. */
  choice?: {
    isChosen: (key: Cell) => boolean;
    onToggle: (key: Cell) => void;
    onExclude: (key: Cell) => void;
  };
}

function lengthOf({ value }: Bar): number {
  return Number.isFinite(Number(value)) ? Math.abs(Number(value)) : 0;
}

function Labels({ bar: { key, value } }: { bar: Bar }): ReactNode {
  const isNumber = typeof value === 'number' || typeof value === 'bigint';
  const text = key === '' ? 'empty' : cellText(key);
  return (
    <>
      <span className={key === null || key === '' ? 'clipped null' : 'clipped'} title={text}>
        {text}
      </span>{' '}
      <span className="muted">{isNumber ? formatNumber(value) : cellText(value)}</span>
    </>
  );
}

export function Bars({ bars, choice }: BarsProps): ReactNode {
  const longest = Math.max(...bars.map(lengthOf)) || 1;
  return (
    <ol className="bars">
      {bars.map((bar, index) => (
        <li
          key={index}
          style={{ '--share': `${(100 * lengthOf(bar)) / longest}%` } as CSSProperties}
        >
          {choice ? (
            <>
              <button
                className="bar"
                aria-pressed={choice.isChosen(bar.key)}
                onClick={() => choice.onToggle(bar.key)}
              >
                <Labels bar={bar} />
              </button>
              <IconButton
                icon={Minus}
                label={`Exclude ${cellText(bar.key)}`}
                onClick={() => choice.onExclude(bar.key)}
              />
            </>
          ) : (
            <div className="bar">
              <Labels bar={bar} />
            </div>
          )}
        </li>
      ))}
    </ol>
  );
}
