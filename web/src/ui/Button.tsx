import type { LucideIcon } from 'lucide-react';
import type { ComponentProps } from 'react';

interface Props extends ComponentProps<'button'> {
  look?: 'primary' | 'danger' | 'quiet';
  icon?: LucideIcon;
}

export function Button({ look, icon: Icon, className = '', children, ...rest }: Props) {
  return (
    <button type="button" className={`button ${look ?? ''} ${className}`} {...rest}>
      {Icon && <Icon aria-hidden />}
      {children}
    </button>
  );
}

export function IconButton({ label, ...rest }: Props & { icon: LucideIcon; label: string }) {
  return <Button look="quiet" className="icon" aria-label={label} title={label} {...rest} />;
}
