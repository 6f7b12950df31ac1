import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect } from '@playwright/test';

const OGHAM = join(import.meta.dirname, '../../build/release/ogham');

/** A real `ogham serve`, on a free loopback port. */
export class Server {
  url = '';
  private process?: ChildProcess;

  /** With a password, authentication is on. */
  constructor(
    private readonly folder: string,
    private readonly adminPassword = '',
  ) {}

  /** On the same port and data, if it has run before. */
  async start(): Promise<void> {
    const port = this.url ? new URL(this.url).port : '0';
    const flags = ['--data-dir', this.folder, '--port', port, '--allow-fetch', '127.0.0.1'];
    const auth = { OGHAM_AUTH_ENABLED: 'true', OGHAM_AUTH_ADMIN_PASSWORD: this.adminPassword };
    const child = spawn(OGHAM, ['serve', ...flags], {
      env: { ...process.env, ...(this.adminPassword ? auth : {}) },
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    this.process = child;
    const [line] = (await once(createInterface(child.stdout), 'line')) as [string];
    this.url = /http:\/\/[\d.:]+/.exec(line)?.[0] ?? '';
  }

  async stop(): Promise<void> {
    if (this.process?.kill('SIGKILL')) await once(this.process, 'exit');
    this.process = undefined;
  }

  async call<T>(path: string, body?: object | string, method = 'POST'): Promise<T> {
    const reply = await fetch(this.url + path, {
      method: body === undefined ? 'GET' : method,
      headers: {
        'Content-Type': 'application/json',
        Authorization: `Basic ${btoa(`admin:${this.adminPassword}`)}`,
      },
      body: typeof body === 'object' ? JSON.stringify(body) : body,
    });
    if (!reply.ok) throw new Error(await reply.text());
    return (await reply.json()) as T;
  }

  sql(query: string): Promise<unknown[][]> {
    return this.call('/druid/v2/sql', { query, resultFormat: 'array' });
  }

  async submit(query: string): Promise<string> {
    return (await this.call<{ taskId: string }>('/druid/v2/sql/task', { query })).taskId;
  }

  /** Each row has its time in `t`. */
  async load(dataSource: string, rows: object[]): Promise<void> {
    const data = rows.map((row) => JSON.stringify(row)).join('\n');
    const { task } = await this.call<{ task: string }>('/druid/indexer/v1/task', {
      type: 'index_parallel',
      spec: {
        dataSchema: {
          dataSource,
          timestampSpec: { column: 't' },
          dimensionsSpec: { useSchemaDiscovery: true },
          granularitySpec: { rollup: false },
        },
        ioConfig: {
          inputSource: { type: 'inline', data },
          inputFormat: { type: 'json' },
          appendToExisting: true,
        },
      },
    });
    const status = `/druid/indexer/v1/task/${encodeURIComponent(task)}/status`;
    await expect.poll(() => this.call(status)).toMatchObject({ status: { status: 'SUCCESS' } });
  }
}
