import { Checkbox, Fieldset, Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';

interface Props {
  name: string;
  legend: string;
  about?: string;
  choices: string[];
  chosen?: string[];
  /** Chosen, and not to be changed here. */
  fixed?: string[];
}

/** Some of a list of names, as a form's field. */
export function NamePicker({ name, legend, about, choices, chosen = [], fixed = [] }: Props): ReactNode {
  return (
    <Fieldset legend={legend} p="sm" pt={4} bg="transparent">
      {about && (
        <Text size="xs" c="dimmed" mb="xs">
          {about}
        </Text>
      )}
      <Group gap="xs" style={{ columnGap: 20 }}>
        {[...new Set([...choices, ...chosen])].map((choice) => (
          <Checkbox
            key={choice}
            name={name}
            value={choice}
            label={choice}
            defaultChecked={chosen.includes(choice)}
            disabled={fixed.includes(choice)}
          />
        ))}
      </Group>
    </Fieldset>
  );
}

export function picked(fields: FormData, name: string): string[] {
  return fields.getAll(name).map(String);
}

/** The requests that turn the names there were into those that are wanted. */
export function differences(before: string[], wanted: string[]): ['PUT' | 'DELETE', string][] {
  return [...new Set([...before, ...wanted])]
    .filter((name) => before.includes(name) !== wanted.includes(name))
    .map((name) => [wanted.includes(name) ? 'PUT' : 'DELETE', name]);
}
