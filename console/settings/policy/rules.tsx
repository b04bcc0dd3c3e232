import { Badge, Button, Checkbox, Group, NativeSelect, Paper, Text, Textarea, TextInput } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { IconPlus } from '@tabler/icons-react';
import { type ReactNode, useState } from 'react';
import { useAction, useApi } from '../../api/queries.ts';
import type { Rule, Tier } from '../../api/types.ts';
import { DialogForm, openDialog, textOf } from '../../components/dialogs.tsx';
import { Row, Rows, Section } from '../../components/layout.tsx';
import { Problem } from '../../components/states.tsx';
import { Mono, Prose } from '../../components/text.tsx';
import type { Place } from './place.tsx';
import { TIER_CHOICES, TierBadge } from './tiers.tsx';

const SUBJECTS = [
  { value: 'command', label: 'Commands' },
  { value: 'path', label: 'Paths' },
];

function RuleForm({ change }: Place): ReactNode {
  const [subject, setSubject] = useState('command');
  function add(fields: FormData): Promise<unknown> {
    const lines = (name: string): string[] | undefined => textOf(fields, name)?.split(/\s*\n\s*/);
    const rule: Rule = {
      tier: fields.get('tier') as Tier,
      [subject]: lines('patterns'),
      except: lines('except'),
      changes_only: fields.has('changes_only') || undefined,
      reason: textOf(fields, 'reason'),
    };
    return change({ addRules: [rule] });
  }
  return (
    <DialogForm submit="Add" act={add} done="Rule added">
      <Group grow>
        <NativeSelect name="tier" label="Tier" data={TIER_CHOICES} defaultValue="ask" />
        <NativeSelect label="For" data={SUBJECTS} value={subject} onChange={({ target }) => setSubject(target.value)} />
      </Group>
      <Textarea
        name="patterns"
        label="Patterns"
        description="One a line."
        placeholder={subject === 'path' ? 'deploy/**' : 'git push'}
        required
        autoCapitalize="none"
        data-autofocus
      />
      <Textarea name="except" label="Except" description="Optional." autoCapitalize="none" />
      {subject === 'path' && <Checkbox name="changes_only" label="Leave reading alone" />}
      <TextInput name="reason" label="Reason" description="Shown to the agent and to whoever approves." />
    </DialogForm>
  );
}

function CommandCheck({ workspace }: Place): ReactNode {
  const [typed, setTyped] = useState('');
  const [command] = useDebouncedValue(typed.trim(), 300);
  const { data, error } = useApi('/api/policy/check', { workspace, command }, { enabled: command !== '' });
  return (
    <>
      <TextInput
        aria-label="Try a command"
        placeholder="Try a command to see its tier. Nothing is run."
        autoCapitalize="none"
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
      />
      <Problem error={error} />
      {data && (
        <Group gap="xs" wrap="nowrap" role="status">
          <TierBadge tier={data.tier} />
          <Prose text={data.why} />
        </Group>
      )}
    </>
  );
}

function describe({ path, except, tool, changes_only, reason }: Rule): string {
  const subject = path ? (changes_only ? 'Changes to these paths' : 'These paths') : 'These commands';
  return [subject, except && `except ${except.join(', ')}`, tool && `in ${tool.join(', ')}`, reason]
    .filter(Boolean)
    .join(' · ');
}

export function Rules(place: Place): ReactNode {
  const { policy, isLocked, change } = place;
  const own = policy.edited.rules;
  // Those edited here come last among the rules in effect.
  const inherited = policy.rules.slice(0, policy.rules.length - own.length);
  const remove = useAction((rule: Rule) => change({ removeRules: [rule] }), {
    done: 'Rule removed',
  });
  const add = !isLocked && (
    <Button
      size="xs"
      variant="default"
      leftSection={<IconPlus size={14} />}
      onClick={() => openDialog('Add a rule', <RuleForm {...place} />)}
    >
      Add a rule
    </Button>
  );
  return (
    <Section title="Rules" about="A tier for particular commands or paths, whatever the preset." actions={add}>
      {policy.rules.length === 0 ? (
        <Paper p="md">
          <Text c="dimmed">No rules yet. A common one is to ask before git push.</Text>
        </Paper>
      ) : (
        <Rows>
          {[...inherited, ...own].map((rule, index) => (
            <Row
              // biome-ignore lint/suspicious/noArrayIndexKey: a rule has no id, and two may be alike.
              key={index}
              title={<Mono>{(rule.command ?? rule.path ?? []).join(', ')}</Mono>}
              warning={policy.warnings.find((each) => each.rule === index)?.text}
              badges={<TierBadge tier={rule.tier} />}
              detail={describe(rule)}
            >
              {index < inherited.length && (
                <Badge color="gray">{place.workspace ? 'Inherited' : 'In the configuration'}</Badge>
              )}
              {index >= inherited.length && !isLocked && (
                <Button size="xs" variant="default" disabled={remove.isPending} onClick={() => remove.mutate(rule)}>
                  Remove
                </Button>
              )}
            </Row>
          ))}
        </Rows>
      )}
      <CommandCheck {...place} />
    </Section>
  );
}
