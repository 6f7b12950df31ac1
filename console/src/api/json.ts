/** JSON in which a 64-bit integer keeps every digit, as a bigint. */

import { isInteger, parse, stringify } from 'lossless-json';

const MAY_HAVE_LONG_INTEGER = /\d{16}/;

function parseNumber(text: string): number | bigint {
  const number = Number(text);
  return isInteger(text) && !Number.isSafeInteger(number) ? BigInt(text) : number;
}

export function parseJson(text: string): unknown {
  // The browser's own parser is several times faster.
  return MAY_HAVE_LONG_INTEGER.test(text) ? parse(text, null, parseNumber) : JSON.parse(text);
}

export function toJson(value: unknown, indent?: number): string {
  return stringify(value, null, indent) ?? 'null';
}
