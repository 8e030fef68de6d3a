import { OctagonX, Play, Square } from 'lucide-react';
import { useEffect, useRef } from 'react';
import { useGet } from '../api/client';
import { asItem, kinds, pathOf, problemsOf, type Item, type Ref } from '../api/items';
import { useLive, useStatus } from '../api/live';
import type { Entity } from '../api/types';
import { commands } from '../canvas/commands';
import { StateMark, useFinishing } from '../canvas/StateMark';
import { setState } from '../edit/running';
import { plugins } from '../plugins';
import { go, useRoute } from '../shell/route';
import { may } from '../shell/session';
import { Button } from '../ui/Button';
import { bytes, count, rate } from '../ui/format';
import { Panel, PanelBody, Tabs } from '../ui/Panel';
import { Loaded, Notice } from '../ui/Text';
import { attempt } from '../ui/toast';
import { useDraft, useDrafts } from './draft';
import { DraftForm } from './DraftForm';
import { Parameters } from './Parameters';
import { Properties } from './Properties';
import { Services } from './Services';
import { Relationships, Settings } from './Settings';

function tabsOf(item: Item) {
  const own =
    item.kind === 'processor'
      ? ['Properties', 'Routes', 'Settings']
      : item.kind === 'group'
        ? ['Settings', 'Services', 'Parameters']
        : ['Settings'];
  const added = plugins.tabs.filter((tab) => may(tab.right) && tab.when(item));
  return {
    added,
    names: [
      ...added.filter((tab) => tab.first).map((tab) => tab.name),
      ...own,
      ...added.filter((tab) => !tab.first).map((tab) => tab.name),
    ],
  };
}

function Form({ item, tab }: { item: Item; tab: string }) {
  const draft = useDraft(item);
  return (
    <DraftForm draft={draft} onApplied={({ id }) => id !== item.id && go({ item: id, tab })}>
      {tab === 'Properties' && item.kind === 'processor' && <Properties draft={draft} item={item} />}
      {tab === 'Routes' && <Relationships draft={draft} />}
      {tab === 'Settings' && <Settings draft={draft} />}
    </DraftForm>
  );
}

function RunButton({ item }: { item: Item }) {
  const dirty = useDrafts((drafts) => !!drafts[item.id]);
  const finishing = useFinishing(item);
  const { state } = item.component;
  if (!state || !may('operate') || item.kind === 'funnel') return null;
  const to = (next: typeof state) => () => attempt(() => setState([item], next));
  if (finishing)
    return (
      <Button
        icon={OctagonX}
        onClick={() => commands.terminate.run({ groupId: item.component.parentGroupId ?? '', items: [item], one: item })}
      >
        Terminate
      </Button>
    );
  if (state === 'DISABLED') return <Button onClick={to('STOPPED')}>Enable</Button>;
  if (state === 'RUNNING')
    return (
      <Button icon={Square} onClick={to('STOPPED')}>
        Stop
      </Button>
    );
  return (
    <Button
      icon={Play}
      disabled={dirty || problemsOf(item).length > 0}
      title={dirty ? 'Apply the changes first' : undefined}
      onClick={to('RUNNING')}
    >
      Start
    </Button>
  );
}

function Subtitle({ item }: { item: Item }) {
  const status = useStatus(item.id);
  if (item.kind === 'connection') {
    const speed = status?.rate?.flowFilesOut;
    return (
      <span>
        {count(status?.flowFilesQueued ?? 0)} queued · {bytes(status?.bytesQueued ?? 0)}
        {!!speed && ` · ${rate(speed)}`}
        {status?.backPressure && ' · full, holding back its source'}
      </span>
    );
  }
  return (
    <>
      <span className="cut">{item.kind === 'processor' ? item.component.typeName : kinds[item.kind].noun}</span>
      <StateMark item={item} />
    </>
  );
}

function Trouble({ id }: { id: string }) {
  const outage = useLive(({ status }) => (status[id]?.waiting?.reason === 'OUTAGE' ? status[id].waiting.detail : undefined));
  const bulletin = useLive(({ latest }) => (latest[id]?.sourceId === id ? latest[id] : undefined));
  const text = outage ?? bulletin?.message;
  return (
    text && (
      <div className="findings">
        <Notice tone={outage || bulletin?.level === 'ERROR' ? 'bad' : 'warn'}>{text}</Notice>
      </div>
    )
  );
}

export function ItemPanel({ kind, id, title }: Ref & { title: string }) {
  const query = useGet<Entity>(pathOf({ kind, id }));
  const wanted = useRoute((route) => route.tab) ?? '';
  const item = query.data && asItem(kind, query.data);
  const { names = [], added = [] } = item ? tabsOf(item) : {};
  const tab = names.includes(wanted) ? wanted : (names[0] ?? '');
  const plugin = added.find(({ name }) => name === tab);
  const start = useRef<HTMLDivElement>(null);

  // Someone who came by keyboard goes on in the panel. After a click the canvas keeps the keys.
  useEffect(() => {
    if (document.activeElement?.matches(':focus-visible')) start.current?.focus();
  }, []);

  function close() {
    go({});
    document.querySelector<HTMLElement>(`.react-flow [data-id="${id}"]`)?.focus();
  }

  function content(item: Item) {
    if (plugin)
      return (
        <PanelBody>
          <plugin.Content item={item} />
        </PanelBody>
      );
    if (item.kind === 'group' && tab === 'Services')
      return (
        <PanelBody>
          <Services groupId={item.id} />
        </PanelBody>
      );
    if (item.kind === 'group' && tab === 'Parameters') return <Parameters group={item} />;
    return <Form item={item} tab={tab} />;
  }

  return (
    <Panel
      title={title}
      wide={plugin?.wide}
      onClose={close}
      subtitle={item && title !== kinds[kind].noun && <Subtitle item={item} />}
      actions={item && <RunButton item={item} />}
    >
      <div ref={start} tabIndex={-1} className="panel-start" />
      <Trouble id={id} />
      {names.length > 1 && <Tabs tabs={names} current={tab} onChange={(name) => go({ item: id, tab: name })} />}
      <Loaded query={{ data: item, error: query.error }}>{content}</Loaded>
    </Panel>
  );
}
