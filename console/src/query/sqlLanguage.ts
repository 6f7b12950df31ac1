/** Highlighting and completion, from the server's own tables and functions. */

import {
  ifNotIn,
  type Completion,
  type CompletionContext,
  type CompletionResult,
} from '@codemirror/autocomplete';
import { SQLDialect } from '@codemirror/lang-sql';
import type { Extension } from '@codemirror/state';
import { DATASOURCE_SCHEMA, type SqlFunction, type Table } from '../api/catalog';
import { identifier } from '../api/sql';

const KEYWORDS =
  `all analyze and as asc between by case cast clustered cross cube current day delete
  desc distinct drop else end escape except exists explain extend filter first following for from
  full group grouping having hour if in inner insert intersect interval into is join last left like
  limit minute month not nulls offset on or order outer over overwrite partition partitioned plan
  preceding range replace right rollup row rows second select set sets table then to unbounded union
  unnest using values when where window with year`.split(/\s+/);
const TYPES = 'array bigint boolean date double float integer time timestamp varchar'.split(' ');
const RESERVED = new Set([...KEYWORDS, ...TYPES, 'true', 'false', 'null']);

const NAME_BEING_TYPED = /"[^"\n]*$|\w*$/;
const AFTER_TABLE_KEYWORD = /\b(from|join|into|table)\s+$/i;

/** In quotation marks only if it needs them. */
export function sqlName(name: string): string {
  return /^[a-z_]\w*$/i.test(name) && !RESERVED.has(name.toLowerCase()) ? name : identifier(name);
}

export function tableName({ schema, name }: Table): string {
  return schema === DATASOURCE_SCHEMA ? sqlName(name) : `${schema}.${sqlName(name)}`;
}

function isMentioned(table: Table, text: string): boolean {
  return text.includes(identifier(table.name)) || text.split(/\W+/).includes(table.name);
}

function complete(
  context: CompletionContext,
  tables: Table[],
  functions: SqlFunction[],
): CompletionResult | null {
  const line = context.state.doc.lineAt(context.pos);
  // Names whose quotation marks are closed are out of the way.
  const before = line.text.slice(0, context.pos - line.from).replace(/"[^"]*"/g, ' ');
  const typed = NAME_BEING_TYPED.exec(before)?.[0] ?? '';
  if (!typed && !context.explicit && !before.endsWith('.')) return null;
  if (/^\d|\d\.$/.test(typed || before)) return null;

  const from = context.pos - typed.length;
  const isQuoted = typed.startsWith('"');
  const closes = isQuoted && context.state.sliceDoc(context.pos, context.pos + 1) === '"';
  const to = context.pos + Number(closes);
  const nameOf = isQuoted ? identifier : sqlName;
  const result = (options: Completion[]): CompletionResult => ({ from, to, options });

  const preceding = context.state.sliceDoc(0, from);
  const inSchema = tables.filter(({ schema }) => preceding.endsWith(`${schema}.`));
  if (inSchema.length > 0) return result(inSchema.map(({ name }) => ({ label: nameOf(name) })));
  if (AFTER_TABLE_KEYWORD.test(preceding)) {
    return result(
      tables.map((table) =>
        table.schema === DATASOURCE_SCHEMA
          ? { label: nameOf(table.name), detail: 'datasource', boost: 1 }
          : { label: tableName(table) },
      ),
    );
  }

  const text = context.state.doc.toString();
  const mentioned = tables.filter((table) => isMentioned(table, text));
  const columns = (
    mentioned.length > 0 ? mentioned : tables.filter(({ schema }) => schema === DATASOURCE_SCHEMA)
  )
    .flatMap((table) => table.columns)
    .map(({ name, type }) => ({ label: nameOf(name), detail: type, boost: 2 }));
  if (isQuoted || preceding.endsWith('.')) return result(columns);
  return result([
    ...columns,
    ...KEYWORDS.map((keyword) => ({ label: keyword.toUpperCase(), boost: 1 })),
    ...functions.map(({ name, signatures }) => ({
      label: name,
      detail: signatures?.split('\n')[0],
    })),
  ]);
}

export function sqlLanguage(tables: Table[], functions: SqlFunction[]): Extension {
  const functionNames = functions.map(({ name }) => name.toLowerCase());
  const { language } = SQLDialect.define({
    keywords: KEYWORDS.join(' '),
    types: TYPES.join(' '),
    builtin: functionNames.filter((name) => !RESERVED.has(name)).join(' '),
  });
  const autocomplete = ifNotIn(['String', 'LineComment', 'BlockComment'], (context) =>
    complete(context, tables, functions),
  );
  return [language, language.data.of({ autocomplete })];
}
