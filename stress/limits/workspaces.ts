import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Fields } from '../support/client.ts';
import { codeOf, type Outcome, outcomeOf, type Probes, type Scene, text } from './probe.ts';

export const HISTORY_WORKSPACE = 'history';
const workspace = HISTORY_WORKSPACE;

async function create({ client, afterwards }: Scene, args: Fields): Outcome {
  const code = await codeOf(client, 'create_workspace', args);
  if (code === 'ok') afterwards(() => client.call('delete_workspace', { name: args.name }));
  return code;
}

/** Runs `making` in an empty workspace, and gives what has changed since. */
async function changesAfter({ client }: Scene, making: string): Promise<Fields> {
  await client.sh('find . -mindepth 1 -delete', { workspace });
  const since = (await client.call('create_checkpoint', { workspace })).id;
  await client.sh(making, { workspace });
  return client.call('show_changes', { workspace, since });
}

const unlessOmitted = ({ files }: Fields): string =>
  files.some(({ path, type }: Fields) => path.endsWith('kept') && type === 'file') ? 'ok' : 'omitted';

export const workspaceProbes: Probes = {
  'disposable workspaces of a member': { counted: (scene, place) => create(scene, { name: `count-${place}` }) },
  "a workspace's name": { sized: (scene, length) => create(scene, { name: text(length) }) },
  "a workspace's lifetime": {
    sized: (scene, ttl_minutes) => create(scene, { name: `ttl-${ttl_minutes}`, ttl_minutes }),
  },
  'a file in a checkpoint': {
    sized: (scene, bytes) => changesAfter(scene, `truncate -s ${bytes} kept`).then(unlessOmitted),
  },
  'folders within folders in a checkpoint': {
    sized: (scene, depth) =>
      changesAfter(scene, `mkdir -p ${'a/'.repeat(depth)} && touch ${'a/'.repeat(depth)}kept`).then(unlessOmitted),
  },
  'a file in a diff': {
    async sized(scene, bytes): Outcome {
      const { diff } = await changesAfter(scene, `yes ${text(79)} | head -c ${bytes} > file`);
      return diff.includes(text(79)) ? 'ok' : 'omitted';
    },
  },
  'checkpoints in a page': {
    sized: ({ target }, limit) =>
      outcomeOf(target.operator('GET', '/api/workspaces/:workspace/checkpoints', { workspace, limit })),
  },
  'a settings file': {
    async sized({ target, afterwards }, bytes): Outcome {
      const file = join(target.dir, '.env');
      afterwards(() => writeFileSync(file, ''));
      writeFileSync(file, '#'.padEnd(bytes, 'x'));
      const { exitCode, stderr } = await target.cli('workspace', 'list');
      return exitCode === 0 ? 'ok' : stderr.includes('1 MB') ? 'refused' : stderr;
    },
  },
};
