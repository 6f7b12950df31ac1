import { useState, type ReactNode } from 'react';
import { useAction } from '../api/live';
import { signIn } from '../api/session';
import { Button, TextField } from '../ui/controls';
import { Failure } from '../ui/status';

export function SignIn(): ReactNode {
  const [user, setUser] = useState('');
  const [password, setPassword] = useState('');
  const signingIn = useAction(signIn);
  return (
    <form
      className="sign-in"
      onSubmit={(event) => {
        event.preventDefault();
        signingIn.mutate({ user, password });
      }}
    >
      <h1>Sign in</h1>
      <TextField
        label="User"
        autoComplete="username"
        autoFocus
        required
        value={user}
        onChange={(event) => setUser(event.target.value)}
      />
      <TextField
        label="Password"
        type="password"
        autoComplete="current-password"
        required
        value={password}
        onChange={(event) => setPassword(event.target.value)}
      />
      <Failure error={signingIn.error} />
      <Button type="submit" tone="primary" disabled={signingIn.isPending}>
        Sign in
      </Button>
    </form>
  );
}
