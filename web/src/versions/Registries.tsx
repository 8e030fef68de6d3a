import { Plus } from 'lucide-react';
import { useId, useState } from 'react';
import { api } from '../api/client';
import type { Entity, Group } from '../api/types';
import { inTurn } from '../edit/history';
import { IconButton } from '../ui/Button';
import { Dialog, openDialog } from '../ui/Dialog';
import { Field, Select, TextField } from '../ui/Field';
import { dateTime } from '../ui/format';
import { Notice } from '../ui/Text';
import { toast } from '../ui/toast';
import { commit, short, useBuckets, useFlows, useRegistries, useVersions, type Control } from './api';
import { addGroup } from './Transfer';

function useTyped<Key extends string>(start: Record<Key, string>) {
  const [typed, setTyped] = useState(start);
  return [
    typed,
    (key: Key) => ({ value: typed[key], onChange: (value: string) => setTyped((t) => ({ ...t, [key]: value })) }),
  ] as const;
}

function RegistryDialog({ onAdded }: { onAdded: (id: string) => void }) {
  const [{ name, ...properties }, bind] = useTyped({ name: '', url: '', branch: '', username: '', password: '' });
  const run = () =>
    inTurn(() =>
      api.post<Entity>('/controller/registry-clients', { revision: { version: 0 }, component: { name, properties } }),
    ).then(({ id }) => onAdded(id));
  return (
    <Dialog title="Add a registry" action={{ label: 'Add', run, disabled: !name || !properties.url }}>
      <TextField label="Name" {...bind('name')} />
      <TextField label="Repository" help="The `https` address of a git repository, or the path of a bare one." {...bind('url')} />
      <TextField label="Branch" placeholder="main" {...bind('branch')} />
      <TextField label="User name" {...bind('username')} />
      <TextField label="Password or token" type="password" autoComplete="new-password" {...bind('password')} />
    </Dialog>
  );
}

/** The choice of a registry, which starts at the first. */
function useRegistryField() {
  const options = useRegistries();
  const [chosen, choose] = useState<string>();
  const registryId = chosen ?? options[0]?.value ?? '';
  const field = (
    <Field label="Registry">
      {(c) => (
        <div className="row">
          <Select {...c} options={options} value={registryId} onChange={choose} />
          <IconButton icon={Plus} label="Add a registry" onClick={() => openDialog(<RegistryDialog onAdded={choose} />)} />
        </div>
      )}
    </Field>
  );
  return [registryId, field] as const;
}

export function StartDialog({ groupId, name, control }: { groupId: string; name: string; control: Control }) {
  const [registryId, registryField] = useRegistryField();
  const [typed, bind] = useTyped({ bucketId: '', flowName: name, comments: '' });
  const buckets = useBuckets(registryId);
  const list = useId();
  const run = () => commit(groupId, control, { registryId, ...typed });
  return (
    <Dialog title="Start version control" action={{ label: 'Commit', run, disabled: !registryId }}>
      {registryField}
      <TextField
        label="Bucket"
        placeholder="default"
        help="A new name makes a new bucket."
        problem={buckets.error?.message}
        list={list}
        {...bind('bucketId')}
      />
      <datalist id={list}>
        {buckets.data?.map((bucket) => (
          <option key={bucket} value={bucket} />
        ))}
      </datalist>
      <TextField label="Name in the registry" {...bind('flowName')} />
      <TextField label="Comment" placeholder="What this version is" {...bind('comments')} />
    </Dialog>
  );
}

const among = (chosen: string, offered: string[] = []) => (offered.includes(chosen) ? chosen : (offered[0] ?? ''));

export function ImportDialog({ groupId }: { groupId: string }) {
  const [registryId, registryField] = useRegistryField();
  const [chosen, bind] = useTyped({ Bucket: '', Flow: '', Version: '' });
  const buckets = useBuckets(registryId);
  // Every registry has the bucket default, even when it is empty.
  const bucketId = among(
    chosen.Bucket,
    buckets.data?.toSorted((a, b) => Number(a === 'default') - Number(b === 'default')),
  );
  const flows = useFlows(registryId, bucketId);
  const flowId = among(chosen.Flow, flows.data);
  const versions = useVersions({ registryId, bucketId, flowId });
  const labelled = (versions.data ?? []).map((v) => ({
    value: v.version,
    label: `${short(v.version)} · ${dateTime(v.timestamp)} · ${v.comments}`,
  }));
  const version = among(
    chosen.Version,
    versions.data?.map((v) => v.version),
  );
  const error = buckets.error ?? flows.error ?? versions.error;
  async function run() {
    const { component } = await addGroup(groupId, (position) =>
      api.post<Entity<Group>>(`/process-groups/${groupId}/process-groups`, {
        revision: { version: 0 },
        component: { position, versionControlInformation: { registryId, bucketId, flowId, version } },
      }),
    );
    toast(`Imported ${component.name}. Its processors are stopped.`);
  }
  const choices = [
    ['Bucket', bucketId, buckets.data ?? []],
    ['Flow', flowId, flows.data ?? []],
    ['Version', version, labelled],
  ] as const;
  return (
    <Dialog title="Import from a registry" action={{ label: 'Import', run, disabled: !version }}>
      {registryField}
      {choices.map(([label, value, options]) => (
        <Field key={label} label={label}>
          {(c) => <Select {...c} {...bind(label)} options={options} disabled={!options.length} value={value} />}
        </Field>
      ))}
      {flows.data?.length === 0 && <Notice>Nothing has been committed to this bucket yet.</Notice>}
      {error && <Notice tone="bad">{error.message}</Notice>}
    </Dialog>
  );
}
