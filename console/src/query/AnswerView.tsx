import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { toJson } from '../api/json';
import { Button, Tabs } from '../ui/controls';
import { countOf, formatDuration } from '../ui/format';
import { Grid } from '../ui/Grid';
import { Badge } from '../ui/status';
import { downloadCsv } from './csv';
import { PlanTree } from './PlanTree';
import { ResultChart } from './ResultChart';
import type { Answer } from './run';

export type View = 'Table' | 'Chart' | 'JSON' | 'Plan';

const JSON_CHARACTERS_SHOWN = 200_000;

function viewsOf({ isPlan, nativeReply }: Answer): [View, ...View[]] {
  if (isPlan) return ['Plan'];
  return nativeReply === undefined ? ['Table', 'Chart'] : ['Table', 'Chart', 'JSON'];
}

function RawReply({ reply }: { reply: unknown }): ReactNode {
  const text = toJson(reply, 2);
  return (
    <div className="result-view">
      <pre tabIndex={0}>{text.slice(0, JSON_CHARACTERS_SHOWN)}</pre>
      {text.length > JSON_CHARACTERS_SHOWN && <p className="muted">The table has the rest.</p>}
    </div>
  );
}

interface AnswerViewProps {
  answer: Answer;
  preferredView: View;
  onView: (view: View) => void;
}

export function AnswerView({ answer, preferredView, onView }: AnswerViewProps): ReactNode {
  const { result, millis, isCut, isPlan } = answer;
  const views = viewsOf(answer);
  const view = views.includes(preferredView) ? preferredView : views[0];
  return (
    <>
      <div className="result-bar">
        <Tabs label="Views of the result" tabs={views} current={view} onChange={onView} />
        <span className="spacer" />
        {isCut && <Badge tone="warn">More rows were left out</Badge>}
        <span className="muted" role="status">
          {isPlan ? 'Ran' : countOf(result.rows.length, 'row')} in {formatDuration(millis)}
        </span>
        <Button icon={Download} onClick={() => downloadCsv(result)}>
          CSV
        </Button>
      </div>
      {view === 'Table' && <Grid label="Result" result={result} />}
      {view === 'Chart' && <ResultChart result={result} />}
      {view === 'JSON' && <RawReply reply={answer.nativeReply} />}
      {view === 'Plan' && <PlanTree plan={result} />}
    </>
  );
}
