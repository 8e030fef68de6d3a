import { Plus, Trash2 } from 'lucide-react';
import { useState } from 'react';
import { useGet } from '../api/client';
import { asItem, nameOf, pathOf, problemsOf, useServices, useTypes, type Item } from '../api/items';
import type { Entity, Service } from '../api/types';
import { matching } from '../canvas/Palette';
import { StateMark } from '../canvas/StateMark';
import { add, remove } from '../edit/edits';
import { setState } from '../edit/running';
import { may } from '../shell/session';
import { Button, IconButton } from '../ui/Button';
import { Dialog, openDialog, useCloseDialog } from '../ui/Dialog';
import { Input } from '../ui/Field';
import { Table } from '../ui/Table';
import { Loaded, Prose } from '../ui/Text';
import { attempt } from '../ui/toast';
import { useDraft } from './draft';
import { DraftText, Findings } from './DraftFields';
import { Properties } from './Properties';

export const switchService = (service: Item<'service'>) =>
  setState([service], service.component.state === 'DISABLED' ? 'ENABLED' : 'DISABLED');

function ServiceForm({ item }: { item: Item<'service'> }) {
  const draft = useDraft(item);
  const enabling = item.component.state === 'DISABLED' && !problemsOf(draft.preview).length;
  const users = item.component.referencingComponents?.map((user) => user.component.name) ?? [];

  async function run() {
    await draft.apply();
    if (enabling) await setState([item], 'ENABLED');
  }

  const action = { label: enabling ? 'Apply and enable' : 'Apply', run, disabled: draft.clashing.length > 0 };
  return (
    <Dialog
      title={nameOf(item)}
      action={draft.editable ? action : undefined}
      onCancel={draft.discard}
      aboveFooter={<Findings draft={draft} />}
    >
      <div className="row muted">
        {item.component.typeName}
        <StateMark item={item} />
        {users.length > 0 && (
          <span className="cut" title={users.join(', ')}>
            Used by {users.join(', ')}
          </span>
        )}
      </div>
      <DraftText draft={draft} field="name" label="Name" />
      <Properties draft={draft} item={item} />
    </Dialog>
  );
}

export function ServiceDialog({ id }: { id: string }) {
  const query = useGet<Entity<Service>>(pathOf({ kind: 'service', id }));
  if (query.error) return <Dialog title="Service">{query.error.message}</Dialog>;
  return query.data && <ServiceForm item={asItem('service', query.data)} />;
}

export function NewServiceDialog({ groupId, role, onMade }: { groupId: string; role?: string; onMade?: (id: string) => void }) {
  const [search, setSearch] = useState('');
  const close = useCloseDialog();
  const types = matching(useTypes('service') ?? [], search).filter((t) => !role || t.role === role);

  async function make(type: string) {
    close();
    const { id } = await add(groupId, 'service', { type });
    onMade?.(id);
    openDialog(<ServiceDialog id={id} />);
  }

  return (
    <Dialog title={`New ${role ?? 'service'}`} wide>
      <Input type="search" aria-label="Find a service type" placeholder="Find a type" value={search} onChange={setSearch} />
      <Table
        label="Service types"
        rows={types}
        rowKey={(t) => t.type}
        empty="No type matches."
        onOpen={(t) => attempt(() => make(t.type))}
        columns={[
          { title: 'Type', cell: (t) => <strong>{t.name}</strong> },
          { title: 'What it does', cell: (t) => <Prose text={t.description} /> },
        ]}
      />
    </Dialog>
  );
}

export function Services({ groupId }: { groupId: string }) {
  const actions = (service: Item<'service'>) => (
    <div className="row end">
      {may('operate') && (
        <Button onClick={() => attempt(() => switchService(service))}>
          {service.component.state === 'DISABLED' ? 'Enable' : 'Disable'}
        </Button>
      )}
      {may('edit') && (
        <IconButton
          icon={Trash2}
          label={`Delete ${nameOf(service)}`}
          onClick={() => attempt(() => remove(service.component.parentGroupId ?? groupId, [service]))}
        />
      )}
    </div>
  );
  const summary = (service: Item<'service'>) => (
    <div className="anywhere">
      <strong>{nameOf(service)}</strong> <StateMark item={service} />
      <p className="muted">
        {service.component.typeName}
        {service.component.parentGroupId !== groupId && ', of an outer group'}
      </p>
    </div>
  );
  return (
    <>
      <Loaded query={useServices(groupId)}>
        {(services) => (
          <Table
            label="Services"
            rows={services}
            rowKey={(s) => s.id}
            onOpen={(s) => openDialog(<ServiceDialog id={s.id} />)}
            empty="No services yet. They are what processors share, such as record readers and connection pools."
            columns={[
              { title: 'Service', cell: summary },
              { title: '', cell: actions },
            ]}
          />
        )}
      </Loaded>
      {may('edit') && (
        <Button icon={Plus} onClick={() => openDialog(<NewServiceDialog groupId={groupId} />)}>
          New service
        </Button>
      )}
    </>
  );
}
