import { useMutation } from '@tanstack/react-query';
import { Plus } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import {
  fetchRules,
  setRules,
  tryRules,
  type Extent,
  type Rule,
  type RuleEffect,
} from '../api/datasources';
import { useLive } from '../api/live';
import { Button } from '../ui/controls';
import { Confirmation } from '../ui/Dialog';
import { countOf, formatBytes, formatIntervals } from '../ui/format';
import { Card, Failure, Loaded, Warning } from '../ui/status';
import { RULE_TYPES, RuleEditor, ruleOfType } from './RuleEditor';
import type { SectionProps } from './section';

function describeRule({ type, period, interval, tieredReplicants = {} }: Rule): string {
  const tiers = Object.entries(tieredReplicants).map(
    ([tier, copies]) => `, with ${countOf(copies, 'replica')} in ${tier}`,
  );
  return [RULE_TYPES[type], period ?? interval].filter(Boolean).join(' ') + tiers.join('');
}

function describeExtent({ rows, segments, bytes, intervals }: Extent): string {
  return `${countOf(rows, 'row')} in ${countOf(segments, 'segment')} (${formatBytes(bytes)}): ${formatIntervals(intervals)}`;
}

function Effect({ effect }: { effect: RuleEffect | null }): ReactNode {
  if (!effect) return <p>For now, these rules drop, unload and bring back nothing.</p>;
  const { dropped, unloaded, loaded } = effect;
  return (
    <>
      {dropped.segments > 0 && (
        <Warning>
          This drops {describeExtent(dropped)}. Changing the rules back will not restore them.
        </Warning>
      )}
      {unloaded.segments > 0 && (
        <Warning>This hides from queries {describeExtent(unloaded)}.</Warning>
      )}
      {loaded.segments > 0 && <p>This brings back {describeExtent(loaded)}.</p>}
    </>
  );
}

function RulesForm({ name, stored }: { name: string; stored: Rule[] }): ReactNode {
  const [edited, edit] = useState<Rule[] | null>(null);
  const rules = edited ?? stored;
  const dryRun = useMutation({ mutationFn: () => tryRules(name, rules) });
  const defaults = useLive(
    ['default rules'],
    (signal) => fetchRules('_default', signal),
    false,
  ).data;

  async function apply(): Promise<void> {
    await setRules(name, rules);
    edit(null);
  }

  return (
    <>
      <ol>
        {rules.map((rule, index) => (
          <RuleEditor
            key={index}
            rule={rule}
            onChange={(changed) => edit(rules.with(index, changed))}
            onRaise={
              index > 0
                ? () => edit(rules.toSpliced(index, 1).toSpliced(index - 1, 0, rule))
                : undefined
            }
            onRemove={() => edit(rules.toSpliced(index, 1))}
          />
        ))}
      </ol>
      <p className="muted">
        {rules.length > 0
          ? 'Where none of these applies, the default does'
          : 'This datasource has no rules, so the default applies'}
        : {defaults?.map(describeRule).join('; ')}.
      </p>
      <Failure error={dryRun.error} />
      <div className="row">
        <Button icon={Plus} onClick={() => edit([...rules, ruleOfType('dropBeforeByPeriod')])}>
          Add a rule
        </Button>
        <Button tone="primary" disabled={!edited} onClick={() => dryRun.mutate()}>
          Dry run
        </Button>
      </div>
      {dryRun.isSuccess && (
        <Confirmation
          question={`Apply these rules to ${name}?`}
          verb="Apply"
          act={apply}
          onClose={dryRun.reset}
        >
          <Effect effect={dryRun.data} />
        </Confirmation>
      )}
    </>
  );
}

export function Retention({ name }: SectionProps): ReactNode {
  return (
    <Card title="For each chunk, the first rule that applies wins">
      <Loaded query={useLive(['rules', name], (signal) => fetchRules(name, signal))}>
        {(stored) => <RulesForm name={name} stored={stored} />}
      </Loaded>
    </Card>
  );
}
