import { Button, Group, Stack, Text } from '@mantine/core';
import { modals } from '@mantine/modals';
import { type ReactNode, useEffect, useRef } from 'react';
import { useAction } from '../api/queries.ts';
import { Problem } from './states.tsx';
import { Copyable } from './text.tsx';

export function openDialog(title: string, children: ReactNode, size = 'md'): void {
  modals.open({ title, children, size });
}

interface FormProps<Result> {
  submit: string;
  danger?: boolean;
  act(fields: FormData): Promise<Result>;
  done?: string | ((result: Result) => string);
  /** Runs once the dialog has closed. */
  onSuccess?(result: Result): void;
  children: ReactNode;
}

/** Stays open, with all that was typed, until the server has accepted it. */
export function DialogForm<Result>({ submit, danger, act, done, onSuccess, children }: FormProps<Result>): ReactNode {
  const isOpen = useRef(true);
  useEffect(
    () => () => {
      isOpen.current = false;
    },
    [],
  );
  const action = useAction((form: HTMLFormElement) => act(new FormData(form)), {
    done,
    inline: () => isOpen.current,
    onSuccess(result) {
      // If this one was closed while it waited, another may be open by now.
      if (isOpen.current) modals.closeAll();
      onSuccess?.(result);
    },
  });
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        action.mutate(event.currentTarget);
      }}
    >
      <Stack>
        {children}
        <Problem error={action.error} />
        <Group justify="flex-end" gap="xs">
          <Button variant="default" onClick={() => modals.closeAll()}>
            {action.isPending ? 'Close' : 'Cancel'}
          </Button>
          <Button type="submit" color={danger ? 'red' : undefined} loading={action.isPending}>
            {submit}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}

/** A field's text without stray spaces, or undefined if it is empty. */
export function textOf(fields: FormData, name: string): string | undefined {
  return String(fields.get(name) ?? '').trim() || undefined;
}

export function confirm<Result>(
  title: string,
  consequence: ReactNode,
  form: Omit<FormProps<Result>, 'children'>,
): void {
  openDialog(
    title,
    <DialogForm danger {...form}>
      <Text>{consequence}</Text>
    </DialogForm>,
  );
}

/** For a token or link that cannot be shown again, so a stray click does not close it. */
export function showOnce(title: string, about: ReactNode, label: string, value: string): void {
  modals.open({
    title,
    size: 'lg',
    closeOnClickOutside: false,
    children: (
      <Stack>
        <Text>{about}</Text>
        <Copyable label={label} value={value} />
        <Button ml="auto" onClick={() => modals.closeAll()}>
          Done
        </Button>
      </Stack>
    ),
  });
}
