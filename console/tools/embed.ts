/** A Vite plugin that compresses the built files, and writes the C++ that embeds them. */

import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import type { Plugin } from 'vite';

const MEDIA_TYPES: Record<string, string> = {
  '.css': 'text/css; charset=utf-8',
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.md': 'text/plain; charset=utf-8',
  '.svg': 'image/svg+xml',
  '.woff2': 'font/woff2',
};

function declareBytes(folder: string, name: string, index: number): string {
  const gzipped = gzipSync(readFileSync(join(folder, name)), { level: 9 });
  writeFileSync(join(folder, `${name}.gz`), gzipped);
  // A compiler cache may not follow #embed, so the source must change whenever the bytes do.
  const hash = createHash('sha256').update(gzipped).digest('hex');
  return `constexpr unsigned char kFile${index}[] = {  // ${hash}\n#embed "${name}.gz"\n};`;
}

function describeFile(name: string, index: number): string {
  const mediaType = MEDIA_TYPES[extname(name)];
  if (!mediaType) throw new Error(`Add the media type of ${name} to tools/embed.ts.`);
  return `    {"${name}", "${mediaType}", kFile${index}},`;
}

function cppSource(folder: string, names: string[]): string {
  return `#include "roles/router/console_files.h"

namespace ogham {

${names.map((name, index) => declareBytes(folder, name, index)).join('\n')}

constexpr ConsoleFile kFiles[] = {
${names.map(describeFile).join('\n')}
};

std::span<const ConsoleFile> console_files() { return kFiles; }

}  // namespace ogham
`;
}

export function embed(): Plugin {
  return {
    name: 'embed',
    writeBundle({ dir = '.' }, bundle) {
      writeFileSync(join(dir, 'files.cpp'), cppSource(dir, Object.keys(bundle).sort()));
    },
  };
}
