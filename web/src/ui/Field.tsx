import { useId, type ComponentProps, type ReactNode } from 'react';
import { Prose } from './Text';

/** What ties a control to its label and help. */
export interface Labelled {
  id?: string;
  'aria-label'?: string;
  'aria-describedby'?: string;
  'aria-invalid'?: boolean;
}

interface FieldProps {
  label: string;
  help?: string;
  problem?: string;
  /** Shown at the end of the label's line. */
  aside?: ReactNode;
  children: (control: Labelled) => ReactNode;
}

export function Field({ label, help, problem, aside, children }: FieldProps) {
  const id = useId();
  return (
    <div className={`field ${problem ? 'invalid' : ''}`}>
      <div className="row">
        <label className="field-label grow" htmlFor={id}>
          {label}
        </label>
        {aside}
      </div>
      {children({ id, 'aria-label': label, 'aria-describedby': `${id}-help`, 'aria-invalid': !!problem })}
      {(problem ?? help) && (
        <div id={`${id}-help`}>
          {problem && <p className="field-problem">{problem}</p>}
          {help && (
            <p className="field-help">
              <Prose text={help} />
            </p>
          )}
        </div>
      )}
    </div>
  );
}

type Valued<Tag extends 'input' | 'select'> = Omit<ComponentProps<Tag>, 'onChange'> & {
  value: string;
  onChange: (value: string) => void;
};

export function Input({ onChange, ...rest }: Valued<'input'>) {
  return <input className="input" autoComplete="off" spellCheck={false} onChange={(e) => onChange(e.target.value)} {...rest} />;
}

export type Option = string | { value: string; label: string };

export function Select({ options, onChange, ...rest }: Valued<'select'> & { options: Option[] }) {
  return (
    <select className="input" onChange={(e) => onChange(e.target.value)} {...rest}>
      {options
        .map((o) => (typeof o === 'string' ? { value: o, label: o } : o))
        .map((o) => (
          <option key={o.value} value={o.value}>
            {o.label}
          </option>
        ))}
    </select>
  );
}

export function TextField({ label, help, problem, ...input }: Omit<FieldProps, 'children' | 'aside'> & Valued<'input'>) {
  return (
    <Field label={label} help={help} problem={problem}>
      {(control) => <Input {...control} {...input} />}
    </Field>
  );
}

export function Checkbox({
  label,
  help,
  checked,
  onChange,
}: {
  label: string;
  help?: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
}) {
  return (
    <label className="check">
      <input type="checkbox" aria-label={label} checked={checked} onChange={(e) => onChange(e.target.checked)} />
      <span className="field">
        <span className="field-label">{label}</span>
        {help && (
          <span className="field-help">
            <Prose text={help} />
          </span>
        )}
      </span>
    </label>
  );
}
