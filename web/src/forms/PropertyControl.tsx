import { Hash, Plus, Settings2 } from 'lucide-react';
import { lazy, Suspense, useState } from 'react';
import { useServices, useTypes } from '../api/items';
import type { Descriptor } from '../api/types';
import { mask } from '../edit/fields';
import { Button, IconButton } from '../ui/Button';
import { openDialog } from '../ui/Dialog';
import { Input, Select, type Labelled } from '../ui/Field';
import { attempt } from '../ui/toast';
import { NewServiceDialog, ServiceDialog, switchService } from './Services';

const ValueEditor = lazy(() => import('./ValueEditor'));

export interface ControlProps extends Labelled {
  descriptor: Descriptor;
  groupId: string;
  value: string;
  /** Without it the control only shows. */
  onChange?: (value: string) => void;
}

function Text(props: ControlProps) {
  return (
    <Suspense fallback={<div className="editor" />}>
      <ValueEditor {...props} />
    </Suspense>
  );
}

function Secret({ value, onChange, ...props }: ControlProps) {
  const { id, 'aria-label': label } = props;
  const stored = value === mask;
  return (
    <div className="row">
      <Input
        id={id}
        aria-label={label}
        type={value.startsWith('#{') ? 'text' : 'password'}
        autoComplete="new-password"
        disabled={!onChange}
        placeholder={stored ? 'Set, and never shown' : ''}
        value={stored ? '' : value}
        onChange={(text) => onChange?.(text)}
      />
      {stored && onChange && <Button onClick={() => onChange('')}>Clear</Button>}
    </div>
  );
}

function Choice(props: ControlProps) {
  const { descriptor, value, onChange, id, 'aria-label': label, 'aria-describedby': help } = props;
  const choices = descriptor.allowableValues?.map(({ allowableValue: c }) => ({ value: c.value, label: c.displayName })) ?? [];
  const listed = (text: string) => !text || choices.some((c) => c.value === text);
  const [typing, setTyping] = useState(!listed(value));
  const unset = descriptor.defaultValue ? [] : [{ value: '', label: 'Not set' }];
  const shown = value || (descriptor.defaultValue ?? '');
  return (
    <div className="row">
      {typing ? (
        <Text {...props} />
      ) : (
        <Select
          id={id}
          aria-label={label}
          aria-describedby={help}
          disabled={!onChange}
          value={shown}
          onChange={(v) => onChange?.(v)}
          options={[...unset, ...choices, ...(listed(shown) ? [] : [shown])]}
        />
      )}
      {onChange && <IconButton icon={Hash} label="Use a parameter" aria-pressed={typing} onClick={() => setTyping(!typing)} />}
    </div>
  );
}

function ServiceChoice({ descriptor: { role }, groupId, value, onChange, ...control }: ControlProps) {
  const types = useTypes('service');
  const fitting = new Set(types?.filter((t) => t.role === role).map((t) => t.type));
  const services = useServices(groupId).data?.filter((s) => fitting.has(s.component.type) || s.id === value) ?? [];
  const chosen = services.find((s) => s.id === value);
  const options = [
    { value: '', label: 'Not set' },
    ...services.map((s) => ({ value: s.id, label: s.component.name ?? '' })),
    ...(value && !chosen ? [value] : []),
  ];
  return (
    <div className="row">
      <Select {...control} options={options} value={value} disabled={!onChange} onChange={(v) => onChange?.(v)} />
      {chosen?.component.state === 'DISABLED' && onChange && (
        <Button onClick={() => attempt(() => switchService(chosen))}>Enable</Button>
      )}
      {chosen && (
        <IconButton
          icon={Settings2}
          label={`Configure ${chosen.component.name}`}
          onClick={() => openDialog(<ServiceDialog id={chosen.id} />)}
        />
      )}
      {onChange && (
        <IconButton
          icon={Plus}
          label={`New ${role}`}
          onClick={() => openDialog(<NewServiceDialog groupId={groupId} role={role} onMade={onChange} />)}
        />
      )}
    </div>
  );
}

/** The control that suits a property's kind. */
export function PropertyControl(props: ControlProps) {
  const { kind, sensitive, allowableValues } = props.descriptor;
  if (kind === 'service') return <ServiceChoice {...props} />;
  if (sensitive || props.value === mask) return <Secret {...props} />;
  return allowableValues?.length ? <Choice {...props} /> : <Text {...props} />;
}
