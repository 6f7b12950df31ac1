import { ChartArea } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { SupervisorProgress } from '../operations/SupervisorProgress';
import { TaskProgress } from '../operations/TaskProgress';
import { addressOf, Link, useSearch } from '../shell/location';
import { Card } from '../ui/status';
import { Setup } from './Setup';
import { SourcePicker, type Input } from './SourcePicker';
import './load.css';

function Loading({
  datasource,
  search,
}: {
  datasource: string;
  search: URLSearchParams;
}): ReactNode {
  const supervisor = search.get('supervisor');
  const explore = (
    <Link className="button primary" href={addressOf('explore', { datasource })}>
      <ChartArea /> Explore it
    </Link>
  );
  return (
    <>
      <div className="row">
        <h1 className="spacer">Loading into {datasource}</h1>
        <Link className="button" href={addressOf('load')}>
          Load more
        </Link>
      </div>
      <Card title="Progress">
        {supervisor === null ? (
          <TaskProgress
            id={search.get('task') ?? ''}
            expectedRows={Number(search.get('rows'))}
            onceDone={explore}
          />
        ) : (
          <SupervisorProgress id={supervisor} onceReading={explore} />
        )}
      </Card>
    </>
  );
}

export default function LoadPage(): ReactNode {
  const search = useSearch();
  const [input, setInput] = useState<Input | null>(null);
  const datasource = search.get('into');
  return (
    <div className="page">
      {datasource !== null && <Loading datasource={datasource} search={search} />}
      {datasource === null &&
        (input ? (
          <Setup input={input} onLeave={() => setInput(null)} />
        ) : (
          <SourcePicker onPick={setInput} />
        ))}
    </div>
  );
}
