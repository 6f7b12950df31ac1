import type { ReactNode } from 'react';
import { addressOf, navigate, useSearch } from '../shell/location';
import { Tabs } from '../ui/controls';
import { Queries } from './Queries';
import { Servers } from './Servers';
import { Streams } from './Streams';
import { Tasks } from './Tasks';

const SECTIONS = { Tasks, Streams, Servers, Queries };
const TABS = Object.keys(SECTIONS) as (keyof typeof SECTIONS)[];

export default function OperationsPage(): ReactNode {
  const wanted = useSearch().get('tab');
  const tab = TABS.find((each) => each.toLowerCase() === wanted) ?? 'Tasks';
  const Section = SECTIONS[tab];
  return (
    <div className="page">
      <h1>Operations</h1>
      <Tabs
        label="Operations"
        tabs={TABS}
        current={tab}
        onChange={(next) => navigate(addressOf('operations', { tab: next.toLowerCase() }))}
      />
      <Section />
    </div>
  );
}
