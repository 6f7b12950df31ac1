import { ArrowUp, Plus, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Rule } from '../api/datasources';
import { IconButton, SelectField, TextField } from '../ui/controls';

const DEFAULT_TIER = '_default_tier';

export const RULE_TYPES: Record<string, string> = {
  loadByPeriod: 'Keep the latest',
  loadByInterval: 'Keep an interval',
  loadForever: 'Keep everything',
  dropBeforeByPeriod: 'Drop what is older than',
  dropByPeriod: 'Drop the latest',
  dropByInterval: 'Drop an interval',
  dropForever: 'Drop everything',
  broadcastByPeriod: 'Broadcast the latest',
  broadcastByInterval: 'Broadcast an interval',
  broadcastForever: 'Broadcast everything',
};

/** It keeps those of the earlier rule's fields that the type has. */
export function ruleOfType(type: string, earlier?: Rule): Rule {
  return {
    type,
    ...(type.endsWith('Period') && { period: earlier?.period ?? 'P1Y' }),
    ...(type.endsWith('Interval') && { interval: earlier?.interval ?? '' }),
    ...(type.startsWith('load') && {
      tieredReplicants: earlier?.tieredReplicants ?? { [DEFAULT_TIER]: 2 },
    }),
  };
}

interface RuleEditorProps {
  rule: Rule;
  onChange: (rule: Rule) => void;
  onRaise?: () => void;
  onRemove: () => void;
}

export function RuleEditor({ rule, onChange, onRaise, onRemove }: RuleEditorProps): ReactNode {
  const tiers = Object.entries(rule.tieredReplicants ?? {});
  const setTiers = (next: [string, number][]): void =>
    onChange({ ...rule, tieredReplicants: Object.fromEntries(next) });
  return (
    <li className="row of-fields rule">
      <SelectField
        label="Rule"
        options={Object.entries(RULE_TYPES)}
        value={rule.type}
        onChange={(type) => onChange(ruleOfType(type, rule))}
      />
      {rule.period !== undefined && (
        <TextField
          label="Period, such as P30D"
          value={rule.period}
          onChange={(event) => onChange({ ...rule, period: event.target.value })}
        />
      )}
      {rule.interval !== undefined && (
        <TextField
          label="Interval"
          placeholder="2024-01-01/2025-01-01"
          value={rule.interval}
          onChange={(event) => onChange({ ...rule, interval: event.target.value })}
        />
      )}
      {tiers.map(([tier, copies], index) => (
        <div key={index} className="row">
          <TextField
            label="Replicas"
            type="number"
            min={0}
            value={copies}
            onChange={(event) => setTiers(tiers.with(index, [tier, Number(event.target.value)]))}
          />
          <TextField
            label="In the tier"
            value={tier}
            onChange={(event) => setTiers(tiers.with(index, [event.target.value, copies]))}
          />
        </div>
      ))}
      {rule.tieredReplicants && (
        <IconButton icon={Plus} label="Add a tier" onClick={() => setTiers([...tiers, ['', 1]])} />
      )}
      <span className="spacer" />
      <IconButton icon={ArrowUp} label="Move the rule up" disabled={!onRaise} onClick={onRaise} />
      <IconButton icon={Trash2} label="Remove the rule" onClick={onRemove} />
    </li>
  );
}
