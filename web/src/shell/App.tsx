import { Component, Suspense, useEffect, type ReactNode } from 'react';
import { ApiError } from '../api/client';
import { trail, useGroupFlow } from '../api/items';
import { follow, useLive } from '../api/live';
import { Canvas } from '../canvas/Canvas';
import { Orphans } from '../inspect/Parked';
import { plugins } from '../plugins';
import { Button } from '../ui/Button';
import { Dialogs } from '../ui/Dialog';
import { Menu } from '../ui/Menu';
import { Empty, Loaded, Notice } from '../ui/Text';
import { Toasts } from '../ui/Toasts';
import { Login } from './Login';
import { go, knowRoot, useRoute } from './route';
import { may, useUser, type User } from './session';
import { TopBar } from './TopBar';

function Banners() {
  const offline = useLive((live) => live.offline);
  const fileProblems = useLive((live) => live.controller.fileProblems);
  if (offline)
    return <Notice tone="bad">The connection to Penstock is lost, so what you see may be out of date. Trying again…</Notice>;
  return (
    !!fileProblems?.length && (
      <Notice tone="warn">
        <strong>The flow file has been edited and is not valid. The flow as it was keeps running.</strong>
        <ul>
          {fileProblems.slice(0, 3).map((problem) => (
            <li key={problem}>{problem}</li>
          ))}
        </ul>
      </Notice>
    )
  );
}

function Deadend({ message, action, run }: { message: string; action: string; run: () => void }) {
  return (
    <div className="login stack" role="alert">
      <p>{message}</p>
      <Button onClick={run}>{action}</Button>
    </div>
  );
}

function Workspace({ user }: { user: User }) {
  const groupId = useRoute((route) => route.group);
  const viewName = useRoute((route) => route.view);
  const { data, error } = useGroupFlow(groupId);
  const gone = error instanceof ApiError && error.status === 404;
  const view = plugins.views.find((v) => v.name === viewName && may(v.right));
  useEffect(() => (gone ? undefined : follow(groupId)), [groupId, gone]);
  useEffect(() => {
    if (!data) return;
    document.title = `${data.breadcrumb.breadcrumb.name} · Penstock`;
    knowRoot(trail(data.breadcrumb)[0]?.id ?? '');
  }, [data]);
  if (gone)
    return (
      <Deadend
        message="This group is no longer in the flow."
        action="Go to the top of the flow"
        run={() => go({ group: 'root' })}
      />
    );
  return (
    <div className="app">
      <TopBar user={user} group={data} />
      <div className="banners">
        <Banners />
        <Orphans />
      </div>
      <div className="columns">
        <Suspense fallback={<Empty>Loading…</Empty>}>
          <Loaded query={{ data, error }}>{(group) => (view ? <view.Content group={group} /> : <Canvas group={group} />)}</Loaded>
        </Suspense>
      </div>
      <Suspense>
        <Dialogs />
      </Suspense>
      <Menu />
      <Toasts />
    </div>
  );
}

class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};
  static getDerivedStateFromError = (error: Error) => ({ error });
  override render() {
    const { error } = this.state;
    return error ? (
      <Deadend
        message={`The canvas has failed: ${error.message}. The flow is not affected.`}
        action="Reload"
        run={() => location.reload()}
      />
    ) : (
      this.props.children
    );
  }
}

export function App() {
  return (
    <Boundary>
      <Loaded query={useUser()}>{(user) => (user ? <Workspace user={user} /> : <Login />)}</Loaded>
    </Boundary>
  );
}
