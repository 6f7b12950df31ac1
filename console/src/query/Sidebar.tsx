import { ChevronRight, Play } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { datasourcesOf, useTables, type Table } from '../api/catalog';
import { addressOf, Link } from '../shell/location';
import { Button, IconButton, Tabs } from '../ui/controls';
import { formatTime } from '../ui/format';
import { Loaded } from '../ui/status';
import { sqlName, tableName } from './sqlLanguage';

export interface PastQuery {
  text: string;
  time: number;
}

interface TableActions {
  onInsert: (text: string) => void;
  onRun: (sql: string) => void;
}

interface SidebarProps extends TableActions {
  history: PastQuery[];
  onRecall: (text: string) => void;
  onForget: () => void;
}

function TableEntry({ table, onInsert, onRun }: TableActions & { table: Table }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const name = table.schema === 'sys' ? tableName(table) : table.name;
  return (
    <li>
      <div className="table-entry">
        <button className="entry" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          <ChevronRight /> <span className="clipped">{name}</span>
        </button>
        <IconButton
          icon={Play}
          label={`Show rows of ${name}`}
          onClick={() => onRun(`SELECT *\nFROM ${tableName(table)}\nLIMIT 100`)}
        />
      </div>
      {isOpen &&
        table.columns.map((column) => (
          <button
            key={column.name}
            className="entry column"
            onClick={() => onInsert(sqlName(column.name))}
          >
            <span className="clipped">{column.name}</span>{' '}
            <small>{column.type.toLowerCase()}</small>
          </button>
        ))}
    </li>
  );
}

function Schema(actions: TableActions): ReactNode {
  const list = (tables: Table[]): ReactNode => (
    <ul>
      {tables.map((table) => (
        <TableEntry key={table.name} table={table} {...actions} />
      ))}
    </ul>
  );
  return (
    <Loaded query={useTables()}>
      {(tables) => (
        <>
          <h2>Datasources</h2>
          {list(datasourcesOf(tables))}
          {datasourcesOf(tables).length === 0 && (
            <p className="muted">
              None yet. <Link href={addressOf('load')}>Load some data</Link>
            </p>
          )}
          <h2>System tables</h2>
          {list(tables.filter(({ schema }) => schema === 'sys'))}
        </>
      )}
    </Loaded>
  );
}

function History({ history, onRecall, onForget }: SidebarProps): ReactNode {
  if (history.length === 0) return <p className="muted">This browser keeps the queries you run.</p>;
  return (
    <div className="stack">
      <ol aria-label="History">
        {history.map(({ text, time }) => (
          <li key={text}>
            <button className="entry past" onClick={() => onRecall(text)}>
              <code>{text.slice(0, 300)}</code>
              <small>{formatTime(time)}</small>
            </button>
          </li>
        ))}
      </ol>
      <Button onClick={onForget}>Clear the history</Button>
    </div>
  );
}

const TABS = ['Schema', 'History'] as const;

export function Sidebar(props: SidebarProps): ReactNode {
  const [tab, setTab] = useState<(typeof TABS)[number]>('Schema');
  return (
    <aside className="sidebar">
      <Tabs label="Sidebar" tabs={TABS} current={tab} onChange={setTab} />
      <div className="contents">
        {tab === 'Schema' ? (
          <Schema onInsert={props.onInsert} onRun={props.onRun} />
        ) : (
          <History {...props} />
        )}
      </div>
    </aside>
  );
}
