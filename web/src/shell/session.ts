import { useQuery } from '@tanstack/react-query';
import { api, ApiError, queries, request } from '../api/client';

export interface User {
  identity: string;
  role: 'viewer' | 'operator' | 'admin';
  canReadData: boolean;
}

export type Right = 'view' | 'operate' | 'edit' | 'readData';

let loggedIn: string | undefined;

/** The data is null while nobody is logged in. */
export function useUser() {
  return useQuery({
    queryKey: ['user'],
    staleTime: Infinity,
    queryFn: () =>
      api.get<User>('/flow/current-user').then(
        (user) => {
          loggedIn = user.identity;
          return user;
        },
        (error: unknown) => {
          if (error instanceof ApiError && error.status === 401) return null;
          throw error;
        },
      ),
  });
}

/** Says what to offer. The server decides what is allowed. */
export function may(right: Right) {
  const user = queries.getQueryData<User | null>(['user']);
  if (!user) return false;
  return { view: true, operate: user.role !== 'viewer', edit: user.role === 'admin', readData: user.canReadData }[right];
}

export async function logIn(username: string, password: string) {
  await request('POST', '/access/token', new URLSearchParams({ username, password }));
  // After a login has expired its user goes on with what was typed. Nobody else does.
  if (loggedIn && loggedIn !== username) return location.reload();
  queries.removeQueries({ predicate: (query) => query.queryKey[0] !== 'user' });
  await queries.refetchQueries({ queryKey: ['user'] });
  if (!may('view'))
    throw new Error(
      'The password is right, but the login did not last. Allow cookies; behind a proxy, have it send X-Forwarded-Prefix and name it with --trusted-proxy.',
    );
}

export async function logOut() {
  await request('DELETE', '/access/logout');
  // Nothing that this user saw or typed stays for the next.
  location.reload();
}
