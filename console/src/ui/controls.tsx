import type { LucideIcon } from 'lucide-react';
import { useId, type ComponentProps, type KeyboardEvent, type ReactNode } from 'react';

type ButtonProps = ComponentProps<'button'> & { icon?: LucideIcon; tone?: 'primary' | 'danger' };

export function Button({ icon: Icon, tone, children, ...props }: ButtonProps): ReactNode {
  return (
    <button type="button" className={`button ${tone ?? ''}`} {...props}>
      {Icon && <Icon />}
      {children}
    </button>
  );
}

type IconButtonProps = ComponentProps<'button'> & { icon: LucideIcon; label: string };

export function IconButton({ icon: Icon, label, ...props }: IconButtonProps): ReactNode {
  return (
    <button type="button" className="icon-button" aria-label={label} title={label} {...props}>
      <Icon />
    </button>
  );
}

export function Field(props: { label: string; children: (id: string) => ReactNode }): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{props.label}</label>
      {props.children(id)}
    </div>
  );
}

export type Option = string | [value: string, label: string];

type SelectProps = Omit<ComponentProps<'select'>, 'onChange'> & {
  options: Option[];
  onChange: (value: string) => void;
};

export function Select({ options, onChange, ...props }: SelectProps): ReactNode {
  return (
    <select {...props} onChange={(event) => onChange(event.target.value)}>
      {options.map((option) => {
        const [value, label] = typeof option === 'string' ? [option, option] : option;
        return (
          <option key={value} value={value}>
            {label}
          </option>
        );
      })}
    </select>
  );
}

export function SelectField({ label, ...props }: SelectProps & { label: string }): ReactNode {
  return <Field label={label}>{(id) => <Select id={id} {...props} />}</Field>;
}

type TextFieldProps = ComponentProps<'input'> & {
  label: string;
  /** Called on Enter and on leaving the field, as it may start work on the server. */
  onCommit?: (text: string) => void;
};

export function TextField({ label, onCommit, ...props }: TextFieldProps): ReactNode {
  return (
    <Field label={label}>
      {(id) => (
        <input
          id={id}
          spellCheck={false}
          onBlur={(event) => onCommit?.(event.target.value)}
          onKeyDown={(event) => {
            if (event.key === 'Enter') onCommit?.(event.currentTarget.value);
          }}
          {...props}
        />
      )}
    </Field>
  );
}

interface TabsProps<Tab extends string> {
  label: string;
  tabs: readonly Tab[];
  current: Tab;
  onChange: (tab: Tab) => void;
}

export function Tabs<Tab extends string>(props: TabsProps<Tab>): ReactNode {
  const { label, tabs, current, onChange } = props;
  function moveByArrow(event: KeyboardEvent<HTMLElement>): void {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    const index = (tabs.indexOf(current) + step + tabs.length) % tabs.length;
    onChange(tabs[index] ?? current);
    event.currentTarget.querySelectorAll('button')[index]?.focus();
  }
  return (
    <div className="tabs" role="tablist" aria-label={label} onKeyDown={moveByArrow}>
      {tabs.map((tab) => (
        <button
          key={tab}
          type="button"
          role="tab"
          aria-selected={tab === current}
          tabIndex={tab === current ? 0 : -1}
          onClick={() => onChange(tab)}
        >
          {tab}
        </button>
      ))}
    </div>
  );
}
