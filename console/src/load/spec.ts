/** Druid's specs, from what the server has inferred and what the user has chosen. */

import type { Dimension, Inference, Source } from '../api/ingestion';

export interface Choices {
  datasource: string;
  replaces: boolean;
  /** By column: a type, or one of the two uses below. */
  uses: ReadonlyMap<string, string>;
  /** Empty for the inferred one. */
  chunk: string;
  /** The time to which rows are rolled up, or empty for no rollup. */
  rollup: string;
  /** "dynamic", "range" or "hashed". */
  partitioning: string;
  partitionColumn: string;
}

export const LEFT_OUT = 'leave out';
export const SUMMED = 'sum';

const PREVIEW_ROWS = 100;

export function typeOf({ type, castToType }: Dimension): string {
  return (castToType ?? type).toLowerCase();
}

export function canBeSummed({ type }: Dimension): boolean {
  return ['long', 'float', 'double'].includes(type);
}

/** Rollup sums fractions unless told otherwise, as rows would seldom agree on them. */
export function chosenUse(column: Dimension, { uses, rollup }: Choices): string {
  const chosen = uses.get(column.name);
  if (chosen && (chosen !== SUMMED || rollup)) return chosen;
  return rollup && canBeSummed(column) && column.type !== 'long' ? SUMMED : typeOf(column);
}

export function dimensionsOf(inference: Inference, choices: Choices): Dimension[] {
  return inference.dimensionsSpec.dimensions.flatMap((column) => {
    const use = chosenUse(column, choices);
    if (use === LEFT_OUT || use === SUMMED) return [];
    return [use === typeOf(column) ? column : { name: column.name, type: use }];
  });
}

function metricsOf({ dimensionsSpec: { dimensions } }: Inference, choices: Choices): object[] {
  if (!choices.rollup) return [];
  let countName = 'count';
  while (dimensions.some(({ name }) => name === countName)) countName += '_';
  const sums = dimensions
    .filter((column) => chosenUse(column, choices) === SUMMED)
    .map(({ name, type }) => ({ type: `${type}Sum`, name, fieldName: name }));
  return [{ type: 'count', name: countName }, ...sums];
}

function dataSchema(inference: Inference, choices: Choices): object {
  const dimensions = dimensionsOf(inference, choices);
  // With no dimensions, a spec would discover those that were left out.
  const dimensionExclusions =
    dimensions.length > 0 ? [] : inference.dimensionsSpec.dimensions.map(({ name }) => name);
  return {
    dataSource: choices.datasource,
    timestampSpec: inference.timestampSpec,
    dimensionsSpec: { dimensions, dimensionExclusions },
    metricsSpec: metricsOf(inference, choices),
    granularitySpec: {
      segmentGranularity: choices.chunk || inference.segmentGranularity,
      queryGranularity: choices.rollup || 'none',
      rollup: choices.rollup !== '',
    },
  };
}

function partitionsSpec({ replaces, partitioning, partitionColumn }: Choices): object {
  if (!replaces || partitioning === 'dynamic') return { type: 'dynamic' };
  return {
    type: partitioning,
    partitionDimensions: [partitionColumn],
    targetRowsPerSegment: 5_000_000,
  };
}

/** That of a task, or for a topic that of a supervisor. */
export function loadingSpec(source: Source, inference: Inference, choices: Choices): object {
  const schema = dataSchema(inference, choices);
  const io = { ...source, inputFormat: inference.inputFormat };
  if ('topic' in source) {
    return {
      type: 'kafka',
      spec: { dataSchema: schema, ioConfig: { ...io, useEarliestOffset: true } },
    };
  }
  return {
    type: 'index_parallel',
    spec: {
      dataSchema: schema,
      ioConfig: { ...io, appendToExisting: !choices.replaces },
      tuningConfig: { type: 'index_parallel', partitionsSpec: partitionsSpec(choices) },
    },
  };
}

export function samplerSpec(source: Source, inference: Inference, choices: Choices): object {
  const inputSource =
    'topic' in source ? { type: 'inline', data: inference.sample } : source.inputSource;
  return {
    type: 'index_parallel',
    spec: {
      dataSchema: dataSchema(inference, { ...choices, datasource: 'preview' }),
      ioConfig: { inputSource, inputFormat: inference.inputFormat },
    },
    samplerConfig: { numRows: PREVIEW_ROWS },
  };
}
