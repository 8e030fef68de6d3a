import { Bell, ChevronRight, CircleUser, Keyboard, LogOut, Search as SearchIcon, SunMoon, Workflow } from 'lucide-react';
import { Fragment, useEffect } from 'react';
import { trail } from '../api/items';
import { useLive } from '../api/live';
import type { GroupFlow } from '../api/types';
import { StateCounts } from '../canvas/StateMark';
import { plugins } from '../plugins';
import { Button, IconButton } from '../ui/Button';
import { openDialog } from '../ui/Dialog';
import { bytes, shortCount } from '../ui/format';
import { pressed } from '../ui/keys';
import { openMenu } from '../ui/Menu';
import { Badge } from '../ui/Text';
import { Bulletins } from './Bulletins';
import { go, useRoute } from './route';
import { Search } from './Search';
import { logOut, may, type User } from './session';
import { Shortcuts } from './Shortcuts';
import { switchTheme } from './theme';

function onKey(e: KeyboardEvent) {
  const keys = pressed(e);
  const focused = e.target as HTMLElement;
  if (focused.closest(keys === 'Mod+K' ? 'dialog' : 'dialog, input, textarea, select, [contenteditable]')) return;
  if (keys === '/' || keys === 'Mod+K') openDialog(<Search />);
  else if (keys === '?') openDialog(<Shortcuts />);
  else return;
  e.preventDefault();
}

function Totals() {
  const totals = useLive((live) => live.controller);
  return (
    <div className="row totals" role="group" aria-label="The whole flow">
      <StateCounts of={totals} />
      {!!totals.flowFilesQueued && (
        <Badge tone="accent">
          {shortCount(totals.flowFilesQueued)} queued · {bytes(totals.bytesQueued ?? 0)}
        </Badge>
      )}
      {!!totals.flowFilesParked && (
        <button type="button" className="badge bad" title="Show them" onClick={() => go({ view: 'Parked' })}>
          {shortCount(totals.flowFilesParked)} parked
        </button>
      )}
    </div>
  );
}

function BulletinButton() {
  const n = useLive((live) => live.bulletins.length);
  return (
    <Button
      look="quiet"
      icon={Bell}
      className={n ? 'bad' : ''}
      aria-label="Bulletins"
      title="Bulletins"
      onClick={() => openDialog(<Bulletins />)}
    >
      {n || undefined}
    </Button>
  );
}

export function TopBar({ user, group }: { user: User; group?: GroupFlow }) {
  const view = useRoute((route) => route.view);
  const views = plugins.views.filter((v) => v.icon && may(v.right));
  useEffect(() => {
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);
  const account = [
    { label: 'Keyboard shortcuts', icon: Keyboard, keys: '?', run: () => openDialog(<Shortcuts />) },
    { label: 'Log out', icon: LogOut, run: logOut },
  ];
  return (
    <header className="topbar row">
      <img src="logo.svg" alt="Penstock" width={24} height={24} />
      <nav className="row crumbs" aria-label="Groups">
        {trail(group?.breadcrumb).map(({ id, name }, i) => (
          <Fragment key={id}>
            {i > 0 && <ChevronRight className="muted" aria-hidden />}
            <button
              type="button"
              className="cut"
              title={name}
              aria-current={id === group?.id ? 'page' : undefined}
              onClick={() => go({ group: id })}
            >
              {name}
            </button>
          </Fragment>
        ))}
      </nav>
      {group && plugins.groupMarks.map((Mark, i) => <Mark key={i} group={group} />)}
      <span className="grow" />
      <Totals />
      {views.length > 0 && (
        <Button look="quiet" icon={Workflow} aria-pressed={!view} onClick={() => go({})}>
          Canvas
        </Button>
      )}
      {views.map(({ name, icon }) => (
        <Button key={name} look="quiet" icon={icon} aria-pressed={view === name} onClick={() => go({ view: name })}>
          {name}
        </Button>
      ))}
      <IconButton icon={SearchIcon} label="Search the flow" title="Search the flow (/)" onClick={() => openDialog(<Search />)} />
      <BulletinButton />
      <IconButton icon={SunMoon} label="Switch between light and dark" onClick={switchTheme} />
      <Button look="quiet" icon={CircleUser} aria-label="Account" onClick={(e) => openMenu(e.currentTarget, account)}>
        {user.identity}
        {user.identity !== user.role && <Badge>{user.role}</Badge>}
      </Button>
    </header>
  );
}
