import { useQuery, useQueryClient } from '@tanstack/react-query';
import { createContext, useEffect } from 'react';
import { fetchStatus } from '../api/cluster';
import { useLive } from '../api/live';
import { fetchSession, type Session } from '../api/session';

/** The name of whoever is signed in. */
export const UserContext = createContext('');

interface ServerState {
  session?: Session;
  version?: string;
  isGone: boolean;
}

/** Asks again and again, so as to notice an outage, its end, and a session that has expired. */
export function useServer(): ServerState {
  const client = useQueryClient();
  const { data: session, isError, isSuccess } = useLive(['session'], fetchSession);
  const user = session?.user;
  const { data: status } = useQuery({
    queryKey: ['status'],
    queryFn: ({ signal }) => fetchStatus(signal),
    enabled: Boolean(user) && isSuccess,
  });

  useEffect(() => {
    if (!isSuccess) return;
    void client.refetchQueries({ type: 'active', predicate: ({ state }) => state.error !== null });
  }, [client, isSuccess]);

  // The next user must not see what the last one did.
  useEffect(() => {
    if (user === null) client.removeQueries({ type: 'inactive' });
  }, [client, user]);

  return { session, version: status?.oghamVersion, isGone: isError };
}
