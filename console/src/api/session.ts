/** Who is signed in. The session itself is a cookie that scripts cannot read. */

import { get, post, send } from './http';

const SESSION = '/ogham/v1/session';

export interface Session {
  authentication: boolean;
  user: string | null;
}

export interface Credentials {
  user: string;
  password: string;
}

export function fetchSession(signal: AbortSignal): Promise<Session> {
  return get(SESSION, signal);
}

export function signIn(credentials: Credentials): Promise<Session> {
  return post(SESSION, credentials);
}

export function signOut(): Promise<unknown> {
  return send('DELETE', SESSION);
}
