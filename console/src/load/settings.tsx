/** The forms in which the user adjusts how an input is read and stored. */

import type { ReactNode } from 'react';
import type { Hints, Inference } from '../api/ingestion';
import { Select, SelectField, TextField, type Option } from '../ui/controls';
import { Card } from '../ui/status';
import {
  canBeSummed,
  chosenUse,
  dimensionsOf,
  LEFT_OUT,
  SUMMED,
  typeOf,
  type Choices,
} from './spec';

const INFERRED: Option = ['', 'Automatic'];
const NO_TIME = '\0'; // No column has this name.
const TYPES = ['string', 'long', 'float', 'double', 'json'];
const PERIODS = ['hour', 'day', 'week', 'month', 'year'];

interface ReadingProps {
  inference?: Inference;
  hints: Hints;
  onChange: (changes: Hints) => void;
}

export function ReadingSettings({ inference, hints, onChange }: ReadingProps): ReactNode {
  const time = inference?.timestampSpec;
  const inferredTime = time?.format ? [time.column] : [];
  const others = inference?.dimensionsSpec.dimensions.map(({ name }) => name) ?? [];
  const columns = [...new Set([...inferredTime, ...others])];
  return (
    <Card title="Reading">
      <div className="settings">
        <SelectField
          label="Time column"
          options={[INFERRED, ...columns, [NO_TIME, 'None']]}
          value={hints.noTime ? NO_TIME : hints.timeColumn || (inferredTime[0] ?? '')}
          onChange={(column) =>
            onChange({ noTime: column === NO_TIME, timeColumn: column === NO_TIME ? '' : column })
          }
        />
        <TextField
          label="Time format"
          placeholder={time?.format ?? 'Automatic'}
          onCommit={(timeFormat) => onChange({ timeFormat: timeFormat || undefined })}
        />
        <SelectField
          label="Format"
          options={[INFERRED, 'json', 'csv', 'tsv', 'parquet', 'orc', 'arrow']}
          onChange={(format) => onChange({ format })}
        />
        <SelectField
          label="Delimiter"
          options={[INFERRED, [',', 'Comma'], [';', 'Semicolon'], ['\t', 'Tab'], ['|', 'Bar']]}
          onChange={(delimiter) => onChange({ delimiter })}
        />
        <SelectField
          label="Decimal mark"
          options={[INFERRED, ['.', '1,234.5'], [',', '1.234,5']]}
          onChange={(decimalMark) => onChange({ decimalMark })}
        />
        <TextField
          label="Encoding"
          placeholder="UTF-8"
          onCommit={(encoding) => onChange({ encoding: encoding || undefined })}
        />
      </div>
    </Card>
  );
}

interface ChoiceProps {
  inference: Inference;
  choices: Choices;
  onChange: (changes: Partial<Choices>) => void;
}

export function StorageSettings(props: ChoiceProps & { isStream: boolean }): ReactNode {
  const { inference, choices, onChange, isStream } = props;
  const dimensions = dimensionsOf(inference, choices).map(({ name }) => name);
  return (
    <Card title="Storage">
      <div className="settings">
        <SelectField
          label="Time chunks"
          options={[...PERIODS, 'all']}
          value={choices.chunk || inference.segmentGranularity}
          onChange={(chunk) => onChange({ chunk })}
        />
        <SelectField
          label="Rollup"
          options={[
            ['', 'None'],
            ...['second', 'minute', 'hour', 'day'].map((unit): Option => [unit, `By ${unit}`]),
          ]}
          value={choices.rollup}
          onChange={(rollup) => onChange({ rollup })}
        />
        {!isStream && (
          <>
            <SelectField
              label="Rows already there"
              options={[
                ['keep', 'Keep them'],
                ['replace', 'Replace their chunks'],
              ]}
              value={choices.replaces ? 'replace' : 'keep'}
              onChange={(mode) => onChange({ replaces: mode === 'replace' })}
            />
            <SelectField
              label="Partitioning"
              title={
                choices.replaces ? undefined : 'Only a load that replaces can partition by a column'
              }
              disabled={!choices.replaces}
              options={[
                ['dynamic', 'By time'],
                ['range', 'By ranges'],
                ['hashed', 'By hash'],
              ]}
              value={choices.replaces ? choices.partitioning : 'dynamic'}
              onChange={(partitioning) =>
                onChange({
                  partitioning,
                  partitionColumn: choices.partitionColumn || (dimensions[0] ?? ''),
                })
              }
            />
          </>
        )}
        {choices.replaces && choices.partitioning !== 'dynamic' && (
          <SelectField
            label="Partition column"
            options={dimensions}
            value={choices.partitionColumn}
            onChange={(partitionColumn) => onChange({ partitionColumn })}
          />
        )}
      </div>
    </Card>
  );
}

export function ColumnSettings({ inference, choices, onChange }: ChoiceProps): ReactNode {
  return (
    <Card title="Columns">
      {inference.dimensionsSpec.dimensions.map((column) => {
        const { name } = column;
        const summing = choices.rollup && canBeSummed(column) ? [SUMMED] : [];
        return (
          <div key={name} className="column-setting">
            <span className="clipped" title={name}>
              {name}
            </span>
            <Select
              aria-label={`Type of ${name}`}
              options={[...new Set([...TYPES, typeOf(column)]), ...summing, LEFT_OUT]}
              value={chosenUse(column, choices)}
              onChange={(use) => onChange({ uses: new Map(choices.uses).set(name, use) })}
            />
            {Object.hasOwn(inference.remarks, name) && (
              <small className="muted">{inference.remarks[name]}</small>
            )}
          </div>
        );
      })}
    </Card>
  );
}
