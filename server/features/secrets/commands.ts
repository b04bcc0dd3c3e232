import { createInterface } from 'node:readline/promises';
import { Writable } from 'node:stream';
import { type Command, Option } from 'commander';
import type { Api } from '../../../client/api.ts';
import type { ApiContext, EndpointsOf } from '../../kernel/cli/context.ts';
import { JSON_OPTION, type OutputOptions, print, table } from '../../lib/cli/output.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import type { SecretView, secretEndpoints } from './endpoints.ts';

type SecretEndpoint = EndpointsOf<typeof secretEndpoints>;
type SecretApi = Api<SecretEndpoint>;

const MAX_INPUT_BYTES = 128 * 1024;

const holdersOf = ({ workspaces }: SecretView): string => workspaces.map(({ name }) => name).join(', ');

interface SetOptions extends OutputOptions {
  workspace?: string[];
  host?: string[];
  header?: string;
  allowHttp?: boolean;
  plain?: boolean;
}

function describe(secret: SecretView): string {
  const { name, workspaces, brokered, warning } = secret;
  const holders =
    workspaces.length > 0
      ? `New commands have $${name} in: ${holdersOf(secret)}.`
      : `No workspace has ${name}. \`berth secret give ${name} <workspace>\` gives it to one.`;
  const use =
    brokered &&
    `Workspaces hold a placeholder. The value goes only into the ${brokered.header} header, to ${brokered.hosts.join(', ')}, over HTTPS${brokered.allowHttp ? ' or plain HTTP' : ''}.`;
  return [holders, use, warning && `Warning: ${warning}`].filter(Boolean).join('\n');
}

/** Reads without echo. It waits briefly after the first line, so that a paste of several lines is read whole. */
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
    if (size > MAX_INPUT_BYTES) throw new OperatorError('The input is too long for a secret.');
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

async function set(api: SecretApi, name: string, options: SetOptions, { args }: Command): Promise<void> {
  if (args.length > 1 || name.includes('='))
    throw new OperatorError("Give the name alone, and type or pipe the value: arguments stay in the shell's history.");
  const value = await (process.stdin.isTTY ? promptFor(name) : readPiped());
  const { workspace: workspaces, host, header, allowHttp, plain } = options;
  const hosts = plain ? [] : host;
  const secret = await api('PUT', '/api/secrets/:name', { name, value, workspaces, hosts, header, allowHttp });
  print(options, secret, `Stored. ${describe(secret)}`);
}

async function list(api: SecretApi, options: OutputOptions): Promise<void> {
  const { secrets } = await api('GET', '/api/secrets');
  const rows = secrets.map((each) => [
    each.name,
    each.readable ? holdersOf(each) || undefined : '(does not decrypt: set it again)',
    each.updatedAt.slice(0, 19),
    each.updatedBy,
    each.brokered?.hosts.join(', '),
  ]);
  print(options, secrets, table(['NAME', 'WORKSPACES', 'SET (UTC)', 'BY', 'BROKERED TO'], rows));
}

async function changeGrant(
  api: SecretApi,
  method: 'PUT' | 'DELETE',
  name: string,
  workspace: string,
  options: OutputOptions,
): Promise<void> {
  const secret = await api(method, '/api/workspaces/:workspace/secrets/:name', { workspace, name });
  print(options, secret, describe(secret));
}

async function remove(api: SecretApi, name: string, options: OutputOptions): Promise<void> {
  const secret = await api('DELETE', '/api/secrets/:name', { name });
  print(
    options,
    secret,
    `Removed ${secret.name}. ${secret.brokered ? 'Its placeholders no longer work' : 'Processes that already run keep it'}.`,
  );
}

export function secretsCommands(program: Command, { api }: ApiContext<SecretEndpoint>): void {
  const secret = program.command('secret').description('store secrets, and give them to workspaces as variables');
  const add = (usage: string, description: string, isDefault = false): Command =>
    secret
      .command(usage, { isDefault })
      .description(description)
      .option(...JSON_OPTION);
  add('list', 'list the names, and who has them', true).action((options) => list(api, options));
  add('set <name>', 'store or replace a value, which is typed or piped in')
    .option('--workspace <name...>', 'give it to these workspaces')
    .option('--host <host...>', 'keep the value outside workspaces, and put it into their requests to these hosts')
    .option('--header <name>', 'the header that it goes in (default: Authorization)')
    .option('--allow-http', 'also send it to those hosts without TLS')
    .addOption(new Option('--plain', 'make a brokered secret a plain variable again').conflicts('host'))
    .allowExcessArguments()
    .action((name, options, command) => set(api, name, options, command));
  add('give <name> <workspace>', 'give a secret to a workspace').action((name, workspace, options) =>
    changeGrant(api, 'PUT', name, workspace, options),
  );
  add('take <name> <workspace>', 'take a secret from a workspace').action((name, workspace, options) =>
    changeGrant(api, 'DELETE', name, workspace, options),
  );
  add('remove <name>', 'remove a secret').action((name, options) => remove(api, name, options));
}
