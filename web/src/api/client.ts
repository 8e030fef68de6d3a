import { QueryClient, useQuery, type UseQueryOptions } from '@tanstack/react-query';

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** The address of an API path. It is relative, so that it holds behind a proxy. */
export const apiUrl = (path: string) => `nifi-api${path}`;

export const queries = new QueryClient({
  defaultOptions: { queries: { retry: false, networkMode: 'always', refetchOnWindowFocus: false } },
});

/** Sends a request, with the body as JSON unless it is a form or a file. A refusal is thrown as an ApiError. */
export async function request(
  method: string,
  path: string,
  body?: unknown,
  signal?: AbortSignal,
  headers?: Record<string, string>,
) {
  const raw = body === undefined || body instanceof FormData || body instanceof URLSearchParams || body instanceof Blob;
  const response = await fetch(apiUrl(path), {
    method,
    signal,
    ...(raw ? { body, headers } : { body: JSON.stringify(body), headers: { ...headers, 'Content-Type': 'application/json' } }),
  }).catch((error: unknown) => {
    throw signal?.aborted ? error : new ApiError(0, 'Penstock cannot be reached.');
  });
  if (response.ok) return response;
  if (response.status === 401) queries.setQueryData(['user'], null);
  throw new ApiError(response.status, (await response.text()).trim() || `The server answered ${response.status}.`);
}

async function json<T>(...args: Parameters<typeof request>) {
  const text = await (await request(...args)).text();
  return (text ? JSON.parse(text) : undefined) as T;
}

export const api = {
  get: <T>(path: string, signal?: AbortSignal) => json<T>('GET', path, undefined, signal),
  post: <T>(path: string, body?: unknown, signal?: AbortSignal) => json<T>('POST', path, body, signal),
  put: <T>(path: string, body?: unknown) => json<T>('PUT', path, body),
  delete: <T>(path: string) => json<T>('DELETE', path),
};

type Options<T> = Omit<UseQueryOptions<T>, 'queryKey' | 'queryFn'>;

/** Reads a path, and again whenever anyone changes the flow. */
export function useGet<T>(path: string, options?: Options<T>) {
  return useQuery({ queryKey: ['flow', path], queryFn: ({ signal }) => api.get<T>(path, signal), ...options });
}

/** Reads a path whose answer is the same for as long as the server runs. */
export function useConstant<T>(path: string) {
  return useQuery({ queryKey: ['constant', path], queryFn: () => api.get<T>(path), staleTime: Infinity });
}

/** Reads again all that useGet shows. */
export const refresh = () => queries.invalidateQueries({ queryKey: ['flow'] });
