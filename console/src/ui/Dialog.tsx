import { X } from 'lucide-react';
import { useEffect, useRef, useState, type ComponentProps, type ReactNode } from 'react';
import { useAction } from '../api/live';
import { Button, IconButton } from './controls';
import { Failure } from './status';

interface DialogProps {
  title: string;
  wide?: boolean;
  onClose: () => void;
  children: ReactNode;
}

/** Open for as long as it is rendered. The browser traps the focus, and closes it on Escape. */
export function Dialog({ title, wide, onClose, children }: DialogProps): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const [opener] = useState(document.activeElement);
  useEffect(() => {
    dialog.current?.showModal();
    return () => {
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, [opener]);
  return (
    <dialog
      ref={dialog}
      className={wide ? 'wide' : ''}
      aria-label={title}
      onClose={(event) => {
        if (event.target === event.currentTarget) onClose();
      }}
    >
      <div className="stack">
        <header>
          <h2>{title}</h2>
          <IconButton icon={X} label="Close" onClick={onClose} />
        </header>
        {children}
      </div>
    </dialog>
  );
}

interface ConfirmationProps {
  question: string;
  verb: string;
  act: () => Promise<unknown>;
  onClose: () => void;
  /** What the action will remove. */
  children: ReactNode;
}

export function Confirmation(props: ConfirmationProps): ReactNode {
  const { question, verb, act, onClose, children } = props;
  const action = useAction(act);
  return (
    <Dialog title={question} onClose={onClose}>
      {children}
      <Failure error={action.error} />
      <footer>
        <Button onClick={onClose}>Cancel</Button>
        <Button
          tone="danger"
          disabled={action.isPending}
          onClick={() => action.mutate(undefined, { onSuccess: onClose })}
        >
          {verb}
        </Button>
      </footer>
    </Dialog>
  );
}

type DangerButtonProps = Omit<ConfirmationProps, 'onClose'> &
  Pick<ComponentProps<typeof Button>, 'icon'>;

/** A button that asks first. */
export function DangerButton({ icon, ...props }: DangerButtonProps): ReactNode {
  const [isAsking, setAsking] = useState(false);
  return (
    <>
      <Button tone="danger" icon={icon} onClick={() => setAsking(true)}>
        {props.verb}
      </Button>
      {isAsking && <Confirmation {...props} onClose={() => setAsking(false)} />}
    </>
  );
}
