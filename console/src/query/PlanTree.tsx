import type { ReactNode } from 'react';
import type { Result } from '../api/sql';
import { cellText, countOf } from '../ui/format';
import { Meter } from '../ui/status';

interface Operator {
  name: string;
  rows: number;
  millis: number;
  detail: string;
  inputs: Operator[];
}

/** EXPLAIN ANALYZE gives each operator above its inputs, which are indented further. */
function operatorsOf({ rows }: Result): Operator[] {
  const roots: Operator[] = [];
  const ancestors: { indent: number; operator: Operator }[] = [];
  for (const [label = '', count, millis, detail] of rows) {
    const text = cellText(label);
    const indent = text.search(/\S/);
    const operator = {
      name: text.trim(),
      rows: Number(count),
      millis: Number(millis),
      detail: cellText(detail ?? ''),
      inputs: [],
    };
    while ((ancestors.at(-1)?.indent ?? -1) >= indent) ancestors.pop();
    (ancestors.at(-1)?.operator.inputs ?? roots).push(operator);
    ancestors.push({ indent, operator });
  }
  return roots;
}

function Branches({ operators, slowest }: { operators: Operator[]; slowest: number }): ReactNode {
  return (
    <ul>
      {operators.map(({ name, rows, millis, detail, inputs }, index) => (
        <li key={index}>
          <div className="operator">
            <b>{name}</b>
            <code className="muted">{detail}</code>
            <span>{countOf(rows, 'row')}</span>
            <span>{millis.toFixed(2)} ms</span>
            <Meter label={`Time of ${name}`} parts={[millis]} total={slowest} />
          </div>
          {inputs.length > 0 && <Branches operators={inputs} slowest={slowest} />}
        </li>
      ))}
    </ul>
  );
}

export function PlanTree({ plan }: { plan: Result }): ReactNode {
  const slowest = Math.max(...plan.rows.map(([, , millis]) => Number(millis)));
  return (
    <section className="result-view plan" aria-label="Plan">
      <Branches operators={operatorsOf(plan)} slowest={slowest} />
    </section>
  );
}
