import { createInterface } from 'node:readline/promises';
import { Writable } from 'node:stream';
import type { Command } from 'commander';
import { callApi } from '../../kernel/cli/control.ts';
import { JSON_OPTION, type OutputOptions, print, table } from '../../lib/cli/output.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import type { SecretView } from './endpoints.ts';

const MOST_INPUT_BYTES = 128 * 1024;

const secretPath = (name: string): string => `/secrets/${encodeURIComponent(name)}`;
const holdersOf = ({ workspaces }: SecretView): string => workspaces.map(({ name }) => name).join(', ');

function describe(secret: SecretView): string {
  return secret.workspaces.length > 0
    ? `New commands have $${secret.name} in: ${holdersOf(secret)}.`
    : `No workspace has ${secret.name}. \`berth secret give ${secret.name} <workspace>\` gives it to one.`;
}

/** With no echo. A paste of several lines arrives at once, and must not be taken for its first line. */
async function promptFor(name: string): Promise<string> {
  const silence = new Writable({ write: (_chunk, _encoding, done) => done() });
  const reader = createInterface({ input: process.stdin, output: silence, terminal: true });
  process.stderr.write(`Value of ${name} (not shown): `);
  const lines: string[] = [];
  reader.on('line', (line) => lines.push(line) === 1 && setTimeout(() => reader.close(), 100));
  await new Promise((resolve) => reader.once('close', resolve));
  process.stderr.write('\n');
  return [...lines, lines.length > 0 ? reader.line : ''].join('\n');
}

async function readPiped(): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    size += chunk.length;
    if (size > MOST_INPUT_BYTES) throw new OperatorError('The input is too long for a secret.');
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

async function set(name: string, options: OutputOptions & { workspace?: string[] }, { args }: Command): Promise<void> {
  if (args.length > 1 || name.includes('='))
    throw new OperatorError("Give the name alone, and type or pipe the value: arguments stay in the shell's history.");
  const value = await (process.stdin.isTTY ? promptFor(name) : readPiped());
  const secret = await callApi<SecretView>('PUT', `/api${secretPath(name)}`, { value, workspaces: options.workspace });
  print(options, secret, `Stored. ${describe(secret)}`);
}

async function list(options: OutputOptions): Promise<void> {
  const { secrets } = await callApi<{ secrets: SecretView[] }>('GET', '/api/secrets');
  const rows = secrets.map((each) => [
    each.name,
    each.readable ? holdersOf(each) || undefined : '(does not decrypt: set it again)',
    each.updatedAt.slice(0, 19),
    each.updatedBy,
  ]);
  print(options, secrets, table(['NAME', 'WORKSPACES', 'SET (UTC)', 'BY'], rows));
}

function changeGrant(method: string): (name: string, workspace: string, options: OutputOptions) => Promise<void> {
  return async (name, workspace, options) => {
    const path = `/api/workspaces/${encodeURIComponent(workspace)}${secretPath(name)}`;
    const secret = await callApi<SecretView>(method, path);
    print(options, secret, describe(secret));
  };
}

async function remove(name: string, options: OutputOptions): Promise<void> {
  const secret = await callApi<SecretView>('DELETE', `/api${secretPath(name)}`);
  print(options, secret, `Removed ${secret.name}. Processes that already run keep it.`);
}

export function secretsCommands(program: Command): void {
  const secret = program.command('secret').description('store secrets, and give them to workspaces as variables');
  const add = (usage: string, description: string, isDefault = false): Command =>
    secret
      .command(usage, { isDefault })
      .description(description)
      .option(...JSON_OPTION);
  add('list', 'list the names, and who has them', true).action(list);
  add('set <name>', 'store or replace a value, which is typed or piped in')
    .option('--workspace <name...>', 'give it to these workspaces')
    .allowExcessArguments()
    .action(set);
  add('give <name> <workspace>', 'give a secret to a workspace').action(changeGrant('PUT'));
  add('take <name> <workspace>', 'take a secret from a workspace').action(changeGrant('DELETE'));
  add('remove <name>', 'remove a secret').action(remove);
}
