import { json } from '@codemirror/lang-json';
import { ListTree, Play, Square, SquareTerminal } from 'lucide-react';
import { use, useEffect, useMemo, useRef, useState, type ReactNode } from 'react';
import { useFunctions, useTables } from '../api/catalog';
import { ApiError } from '../api/http';
import { submitSql } from '../api/sql';
import { TaskProgress } from '../operations/TaskProgress';
import { addressOf, navigate, useSearch } from '../shell/location';
import { UserContext } from '../shell/server';
import { useStored } from '../shell/stored';
import { Button } from '../ui/controls';
import { Confirmation } from '../ui/Dialog';
import { formatDuration } from '../ui/format';
import { Badge, Empty, Failure } from '../ui/status';
import { AnswerView, type View } from './AnswerView';
import { Editor, type EditorHandle, type Statement } from './Editor';
import {
  isNative,
  needsTask,
  placeAsWritten,
  removesRows,
  run,
  withAnalysis,
  type Answer,
} from './run';
import { Sidebar, type PastQuery } from './Sidebar';
import { sqlLanguage } from './sqlLanguage';
import './query.css';

const HISTORY_LENGTH = 100;

type Outcome =
  | { state: 'idle' | 'running' | 'cancelled' }
  | { state: 'failed'; error: Error }
  | { state: 'answered'; answer: Answer }
  | { state: 'submitted'; task: string };

function Stopwatch(): ReactNode {
  const [millis, setMillis] = useState(0);
  useEffect(() => {
    const started = performance.now();
    const timer = setInterval(() => setMillis(performance.now() - started), 100);
    return () => clearInterval(timer);
  }, []);
  return <p className="waiting">Running for {formatDuration(millis)}</p>;
}

export default function QueryPage(): ReactNode {
  // A link only fills the editor. Running what it says is the user's decision.
  const linked = useSearch().get('q');
  const user = use(UserContext);
  const [draft, setDraft] = useStored(`${user}.draft`, '');
  const [history, setHistory] = useStored<PastQuery[]>(`${user}.history`, []);
  const [outcome, setOutcome] = useState<Outcome>({ state: 'idle' });
  const [view, setView] = useState<View>('Table');
  const [unconfirmed, setUnconfirmed] = useState<Statement | null>(null);
  const editor = useRef<EditorHandle>(null);
  const running = useRef<AbortController>(null);
  useEffect(() => () => running.current?.abort(), []);

  const text = linked ?? draft;
  const isJson = isNative(text);
  const { data: tables } = useTables();
  const { data: functions } = useFunctions();
  const language = useMemo(
    () => (isJson ? json() : sqlLanguage(tables ?? [], functions ?? [])),
    [isJson, tables, functions],
  );

  function edit(next: string): void {
    setDraft(next);
    if (linked !== null) navigate(addressOf('query'), { replace: true });
  }

  async function execute(statement: Statement, sent = statement.text): Promise<void> {
    const others = history.filter((past) => past.text !== statement.text);
    setHistory([{ text: statement.text, time: Date.now() }, ...others].slice(0, HISTORY_LENGTH));
    running.current?.abort();
    running.current = new AbortController();
    const { signal } = running.current;
    setOutcome({ state: 'running' });
    try {
      setOutcome(
        needsTask(sent)
          ? { state: 'submitted', task: await submitSql(sent) }
          : { state: 'answered', answer: await run(sent, signal) },
      );
    } catch (error) {
      if (signal.aborted) return;
      setOutcome({ state: 'failed', error: error as Error });
      if (error instanceof ApiError && error.place) {
        editor.current?.markMistake(
          statement,
          placeAsWritten(statement.text, sent, error.place),
          error.message,
        );
      }
    }
  }

  function start(asPlan: boolean): void {
    const statement = editor.current?.statement();
    if (!statement?.text.trim()) return;
    if (asPlan && !isJson) void execute(statement, withAnalysis(statement.text));
    else if (removesRows(statement.text)) setUnconfirmed(statement);
    else void execute(statement);
  }

  function cancel(): void {
    running.current?.abort();
    setOutcome({ state: 'cancelled' });
  }

  return (
    <div className="query-page">
      <div className="workbench">
        <Editor ref={editor} initialText={text} language={language} onChange={edit} onRun={start} />
        <div className="run-bar">
          <Button tone="primary" icon={Play} onClick={() => start(false)}>
            Run <kbd>Ctrl Enter</kbd>
          </Button>
          <Button icon={ListTree} disabled={isJson} onClick={() => start(true)}>
            Explain
          </Button>
          {outcome.state === 'running' && (
            <Button tone="danger" icon={Square} onClick={cancel}>
              Cancel
            </Button>
          )}
          <span className="spacer" />
          <Badge>{isJson ? 'Native JSON' : 'SQL'}</Badge>
        </div>
        {outcome.state === 'idle' && (
          <Empty icon={SquareTerminal} title="Results appear here">
            <p>Ctrl Space completes a name. With text selected, only that runs.</p>
          </Empty>
        )}
        {outcome.state === 'running' && <Stopwatch />}
        {outcome.state === 'cancelled' && <Empty icon={Square} title="The query was cancelled" />}
        {outcome.state === 'answered' && (
          <AnswerView answer={outcome.answer} preferredView={view} onView={setView} />
        )}
        {outcome.state === 'failed' && (
          <div className="result-view">
            <Failure error={outcome.error} />
          </div>
        )}
        {outcome.state === 'submitted' && (
          <div className="result-view">
            <TaskProgress id={outcome.task} />
          </div>
        )}
      </div>
      <Sidebar
        history={history}
        onForget={() => setHistory([])}
        onRecall={(past) => editor.current?.replaceAll(past)}
        onInsert={(name) => editor.current?.insert(name)}
        onRun={(sql) => {
          editor.current?.replaceAll(sql);
          void execute({ text: sql, from: 0 });
        }}
      />
      {unconfirmed && (
        <Confirmation
          question="Run a statement that removes rows?"
          verb="Run it"
          act={() => execute(unconfirmed)}
          onClose={() => setUnconfirmed(null)}
        >
          <pre>{unconfirmed.text}</pre>
          <p>
            Queries will no longer see the rows that this deletes, drops or overwrites. The
            datasource’s history can undo it until their files are cleaned up.
          </p>
        </Confirmation>
      )}
    </div>
  );
}
