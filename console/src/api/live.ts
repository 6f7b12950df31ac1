/** Reading what changes, and changing it. */

import {
  useMutation,
  useQuery,
  useQueryClient,
  type UseMutationResult,
  type UseQueryResult,
} from '@tanstack/react-query';

export const REFRESH_MILLIS = 2000;

/** Fetches again and again while the page is visible. */
export function useLive<T>(
  queryKey: unknown[],
  load: (signal: AbortSignal) => Promise<T>,
  refetchInterval: number | false = REFRESH_MILLIS,
): UseQueryResult<T> {
  return useQuery({ queryKey, queryFn: ({ signal }) => load(signal), refetchInterval });
}

/** A change on the server, after which whatever is shown is fetched again. */
export function useAction<Outcome, Argument = void>(
  act: (argument: Argument) => Promise<Outcome>,
): UseMutationResult<Outcome, Error, Argument> {
  const client = useQueryClient();
  return useMutation({
    mutationFn: act,
    onSuccess: () => {
      void client.invalidateQueries({ predicate: (query) => !query.meta?.isFixed });
    },
  });
}
