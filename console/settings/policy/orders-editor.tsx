import { Alert, Stack, Text, Textarea, type TextareaProps } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { Block } from '../../components/text.tsx';

/** As the server counts. A longer text is kept whole in the field, so that its writer can choose what goes. */
const LONGEST = 8000;

interface Draft {
  text: string;
  /** What is stored now, if someone has changed it since typing began. */
  theirs?: string;
  type(text: string): void;
  /** Follows what is stored again, unless more was typed since this text was sent. */
  saved(text: string): void;
}

export function useDraft(stored: string): Draft {
  const [draft, setDraft] = useState<{ text: string; base: string }>();
  const text = draft?.text ?? stored;
  return {
    text,
    theirs: draft && draft.base !== stored && text.trim() !== stored ? stored : undefined,
    type: (typed) => setDraft({ text: typed, base: draft?.base ?? stored }),
    saved: (sent) => setDraft((now) => (now && now.text !== sent ? { ...now, base: sent.trim() } : undefined)),
  };
}

export function OrdersEditor({ draft, ...field }: { draft: Draft } & TextareaProps): ReactNode {
  const { length } = draft.text.trim();
  const count = (characters: number): string => characters.toLocaleString('en');
  return (
    <>
      <Textarea
        rows={7}
        resize="vertical"
        value={draft.text}
        onChange={({ target }) => draft.type(target.value)}
        error={length > LONGEST && `This has ${count(length)} characters, and orders can have ${count(LONGEST)}.`}
        {...field}
      />
      {draft.theirs !== undefined && (
        <Alert color="yellow">
          <Stack gap="xs">
            <Text>
              Someone has {draft.theirs ? 'changed these orders to this' : 'removed these orders'} while you wrote.
            </Text>
            {draft.theirs && <Block>{draft.theirs}</Block>}
          </Stack>
        </Alert>
      )}
    </>
  );
}

export function saveLabel({ theirs }: Draft): string {
  return theirs === undefined ? 'Save' : 'Replace theirs';
}
