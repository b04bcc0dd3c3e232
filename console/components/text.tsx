import { ActionIcon, Box, Code, Text, type TextProps, Tooltip } from '@mantine/core';
import { useClipboard } from '@mantine/hooks';
import { IconCheck, IconCopy } from '@tabler/icons-react';
import { createElement, Fragment, type ReactNode } from 'react';
import { visible } from './format.ts';

/** One of the server's sentences, in which backticks mark code. */
export function Prose({ text, ...style }: { text: string } & TextProps): ReactNode {
  const parts = text.split('`').map((part, index) => createElement(index % 2 ? Code : Fragment, null, part));
  return (
    <Text style={{ whiteSpace: 'pre-line' }} {...style}>
      {createElement(Fragment, null, ...parts)}
    </Text>
  );
}

/** A command, path or name that came from outside. */
export function Mono({ children, ...style }: { children: string } & TextProps): ReactNode {
  return (
    <Text component="span" className="mono" fz={13} {...style}>
      {visible(children)}
    </Text>
  );
}

/** Several lines that came from outside. */
export function Block({ children, whole }: { children: string; whole?: boolean }): ReactNode {
  return (
    <Box component="pre" className="block mono" mah={whole ? 'none' : undefined}>
      {visible(children)}
    </Box>
  );
}

export function Copyable({ label, value }: { label: string; value: string }): ReactNode {
  const { copied, copy, error } = useClipboard();
  return (
    <Box pos="relative">
      <Box component="pre" className="block mono" pr={44}>
        {value}
      </Box>
      <Tooltip label={copied ? 'Copied' : 'Copy'} events={{ hover: true, focus: true, touch: true }}>
        <ActionIcon
          variant="default"
          pos="absolute"
          top={7}
          right={7}
          aria-label={`Copy ${label}`}
          onClick={() => copy(value)}
        >
          {copied ? <IconCheck size={16} /> : <IconCopy size={16} />}
        </ActionIcon>
      </Tooltip>
      {error && (
        <Text size="xs" c="dimmed" mt={4} role="alert">
          The browser did not allow copying, as over plain HTTP. Select the text and copy it yourself.
        </Text>
      )}
    </Box>
  );
}

/** A call's arguments or an entry's fields: text as it is, anything else as JSON. */
export function Fields({ values, whole }: { values: object; whole?: boolean }): ReactNode {
  return Object.entries(values).map(([name, value]) => (
    <div key={name}>
      <Text size="xs" c="dimmed" mb={2}>
        {visible(name)}
      </Text>
      <Block whole={whole}>{typeof value === 'string' && value ? value : JSON.stringify(value, null, 2)}</Block>
    </div>
  ));
}
