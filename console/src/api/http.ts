/** Every request that the console makes goes through this file. */

import { parseJson, toJson } from './json';

/** A place in a statement, counted from 1 and in Unicode code points. */
export interface Place {
  line: number;
  column: number;
}

export class ApiError extends Error {
  constructor(
    message: string,
    /** 0 if no reply came. */
    readonly status: number,
    readonly place?: Place,
  ) {
    super(message);
  }
}

interface ErrorBody {
  errorMessage?: string;
  context?: { line?: string; column?: string };
}

function errorOfReply(status: number, text: string): ApiError {
  const body = (text.startsWith('{') ? parseJson(text) : {}) as ErrorBody;
  const { line, column } = body.context ?? {};
  const place = line && column ? { line: Number(line), column: Number(column) } : undefined;
  return new ApiError(body.errorMessage ?? `The server answered ${status}.`, status, place);
}

function noReply(): ApiError {
  return new ApiError('The server did not answer, or its reply was cut short.', 0);
}

// Tells the server not to make the browser ask for a password, as the console does that itself.
const FROM_CONSOLE = ['X-Requested-With', 'console'] as const;

/** A template in which each value is one escaped segment of a path. */
export function path(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

/** Aborting closes the connection, which also cancels a query on the server. */
export async function send(
  method: 'GET' | 'POST' | 'DELETE',
  url: string,
  body?: string,
  signal?: AbortSignal,
): Promise<string> {
  const headers = new Headers();
  headers.set(...FROM_CONSOLE);
  if (body !== undefined) headers.set('Content-Type', 'application/json');
  let reply: Response;
  let text: string;
  try {
    reply = await fetch(url, { method, headers, body, signal, cache: 'no-store' });
    text = await reply.text();
  } catch (error) {
    throw signal?.aborted ? error : noReply();
  }
  if (!reply.ok) throw errorOfReply(reply.status, text);
  return text;
}

export async function get<T>(url: string, signal?: AbortSignal): Promise<T> {
  return parseJson(await send('GET', url, undefined, signal)) as T;
}

export async function post<T>(url: string, body: unknown, signal?: AbortSignal): Promise<T> {
  return parseJson((await send('POST', url, toJson(body), signal)) || 'null') as T;
}

/** For what the server answers with 404 while there is none. */
export async function unlessMissing<T>(request: Promise<T>): Promise<T | null> {
  try {
    return await request;
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return null;
    throw error;
  }
}

/** Unlike fetch, this tells how much has been sent. */
export function postFile<T>(url: string, file: Blob, onSent: (bytes: number) => void): Promise<T> {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.upload.onprogress = (event) => onSent(event.loaded);
    request.onerror = () => reject(noReply());
    request.onload = () => {
      if (request.status === 200) resolve(parseJson(request.responseText) as T);
      else reject(errorOfReply(request.status, request.responseText));
    };
    request.open('POST', url);
    request.setRequestHeader(...FROM_CONSOLE);
    request.send(file);
  });
}
