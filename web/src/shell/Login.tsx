import { useMutation } from '@tanstack/react-query';
import { useState } from 'react';
import { Button } from '../ui/Button';
import { TextField } from '../ui/Field';
import { Notice } from '../ui/Text';
import { logIn } from './session';

export function Login() {
  const [name, setName] = useState('');
  const [password, setPassword] = useState('');
  const login = useMutation({ mutationFn: () => logIn(name, password), networkMode: 'always' });
  return (
    <form
      className="login stack"
      onSubmit={(e) => {
        e.preventDefault();
        login.mutate();
      }}
    >
      <div className="row">
        <img src="logo.svg" alt="" width={32} height={32} />
        <h1>Penstock</h1>
      </div>
      <TextField label="User name" value={name} onChange={setName} autoComplete="username" autoFocus required />
      <TextField
        label="Password"
        type="password"
        value={password}
        onChange={setPassword}
        autoComplete="current-password"
        required
      />
      {login.error && <Notice tone="bad">{login.error.message}</Notice>}
      <Button type="submit" look="primary" disabled={login.isPending}>
        Log in
      </Button>
      <p className="muted">
        The first password was printed when the server first started. <code>penstock set-credentials</code> sets another.
      </p>
    </form>
  );
}
