/** Looking at an input before it is loaded. */

import { post, postFile } from './http';
import type { Cell } from './sql';

export type Source =
  { inputSource: object } | { topic: string; consumerProperties: Record<string, string> };

export interface Hints {
  format?: string;
  delimiter?: string;
  encoding?: string;
  decimalMark?: string;
  timeColumn?: string;
  timeFormat?: string;
  noTime?: boolean;
}

export interface Dimension {
  name: string;
  type: string;
  castToType?: string;
}

export interface Inference {
  inputFormat: { type: string };
  timestampSpec: { column: string; format?: string };
  dimensionsSpec: { dimensions: Dimension[] };
  segmentGranularity: string;
  description: string;
  remarks: Record<string, string>;
  warnings: string[];
  rows: number;
  complete: boolean;
  /** A topic's latest records. */
  sample?: string;
}

export interface Sample {
  logicalSegmentSchema: { name: string; type: string }[];
  data: { input: Record<string, Cell>; parsed?: Record<string, Cell>; error?: string }[];
}

export async function upload(file: File, onSent: (bytes: number) => void): Promise<string> {
  return (await postFile<{ upload: string }>('/ogham/v1/uploads', file, onSent)).upload;
}

export function infer(
  request: Source & Hints & { dataSource: string; replace: boolean },
  signal: AbortSignal,
): Promise<Inference> {
  return post('/ogham/v1/infer', request, signal);
}

export function sample(task: object, signal: AbortSignal): Promise<Sample> {
  return post('/druid/indexer/v1/sampler', task, signal);
}
