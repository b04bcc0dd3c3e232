import { setTimeout as delay } from 'node:timers/promises';
import { type Command, InvalidArgumentError } from 'commander';
import type { Api } from '../../../client/api.ts';
import type { ApiContext, EndpointsOf } from '../../kernel/cli/context.ts';
import { inUnits, JSON_OPTION, type OutputOptions, print, progress, table } from '../../lib/cli/output.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import type { templateEndpoints } from './endpoints.ts';
import type { Definition } from './saved/definition.ts';
import type { BuildView, TemplateView } from './views.ts';

type TemplateEndpoint = EndpointsOf<typeof templateEndpoints>;
type TemplateApi = Api<TemplateEndpoint>;

const POLL_MS = 500;

interface SetOptions
  extends OutputOptions,
    Pick<Definition, 'description' | 'setup' | 'devcontainer' | 'prebuild' | 'pool' | 'image' | 'root' | 'members'> {
  git?: string;
  connection?: string;
  network?: Definition['network'];
  timeout?: number;
  ttl?: number;
  env?: string[];
  secret?: string[];
  everyone?: boolean;
}

function number(text: string): number {
  if (!/^\d*\.?\d+$/.test(text.trim())) throw new InvalidArgumentError('Expected a number.');
  return Number(text);
}

function describeBuild({ state, failure, commit, bytes, finishedAt }: BuildView): string {
  if (state === 'failed') return `failed: ${failure}`;
  if (state !== 'ready') return state;
  const facts = [`${finishedAt?.slice(0, 16).replace('T', ' ')} UTC`, commit?.slice(0, 10), inUnits(bytes ?? 0)];
  return `ready (${facts.filter(Boolean).join(', ')})`;
}

function stateOf({ latestBuild, goodBuild }: TemplateView): string | undefined {
  if (!latestBuild) return undefined;
  return (
    describeBuild(latestBuild) + (goodBuild && goodBuild.id !== latestBuild.id ? '; the last good one is in use' : '')
  );
}

async function list(api: TemplateApi, options: OutputOptions): Promise<void> {
  const { templates } = await api('GET', '/api/managed-templates');
  const rows = templates.map((view) => [
    view.name,
    view.definition ? 'an owner' : 'configuration',
    view.repository,
    view.pool.wanted > 0 ? `${view.pool.ready} of ${view.pool.wanted}` : undefined,
    stateOf(view),
  ]);
  const problems = templates.flatMap(({ name, problem }) => (problem ? `${name}: ${problem}` : []));
  print(options, templates, [table(['NAME', 'FROM', 'REPOSITORY', 'POOL', 'BUILD'], rows), ...problems].join('\n'));
}

function variablesOf(pairs: string[]): Record<string, string> {
  return Object.fromEntries(
    pairs.filter(Boolean).map((pair) => {
      const equals = pair.indexOf('=');
      if (equals < 1) throw new OperatorError('Write each variable as NAME=value.');
      return [pair.slice(0, equals), pair.slice(equals + 1)];
    }),
  );
}

/** What is not named stays as it was, and an empty text takes a setting out. */
async function set(api: TemplateApi, name: string, options: SetOptions): Promise<void> {
  const { json, git, connection, timeout, ttl, env, secret, everyone, ...same } = options;
  const changes = {
    ...same,
    git_url: git,
    git_connection: connection,
    setup_timeout_minutes: timeout,
    ttl_minutes: ttl,
    env: env && variablesOf(env),
    secrets: secret?.filter(Boolean),
    ...(same.prebuild === false && { pool: 0 }),
    ...(everyone && { members: '' }),
  };
  const { templates } = await api('GET', '/api/managed-templates');
  const earlier = templates.find((each) => each.name === name.trim().toLowerCase() && each.definition)?.definition;
  const given = Object.entries(changes).filter(([, value]) => value !== undefined);
  const fields = Object.entries({ ...earlier, ...Object.fromEntries(given) }).filter(([, value]) => value !== '');
  const view = await api('PUT', '/api/templates/:name', { name, ...(Object.fromEntries(fields) as Definition) });
  const next = view.prepared ? ` \`berth template log ${view.name}\` follows its build.` : '';
  print({ json }, view, `Saved ${view.name}.${next}`);
}

/** Waits for the latest build to end, and prints each of its lines once. */
async function follow(api: TemplateApi, name: string, options: OutputOptions): Promise<void> {
  for (let shown = ''; ; await delay(POLL_MS)) {
    const [build] = (await api('GET', '/api/templates/:name/builds', { name, limit: 1 })).builds;
    if (!build)
      throw new OperatorError(`The template "${name}" has no build. It needs \`prebuild\` and a running server.`);
    const isOver = build.state === 'ready' || build.state === 'failed';
    const lines = isOver ? `${build.output}\n` : build.output.slice(0, build.output.lastIndexOf('\n') + 1);
    // Long output loses its middle, and its end is then shown once the build is over.
    if (isOver || lines.startsWith(shown)) {
      const news = (lines.startsWith(shown) ? lines.slice(shown.length) : lines).trimEnd();
      if (news) progress(options, news);
      shown = lines;
    }
    if (!isOver) continue;
    if (build.state === 'failed') process.exitCode = 1;
    return print(options, build, `The build ${build.state === 'ready' ? 'is ' : ''}${describeBuild(build)}`);
  }
}

async function build(api: TemplateApi, name: string, options: OutputOptions & { wait: boolean }): Promise<void> {
  const requested = await api('POST', '/api/templates/:name/builds', { name });
  if (options.wait) await follow(api, name, options);
  else print(options, requested, `The build is ${requested.state}. \`berth template log ${name}\` follows it.`);
}

async function remove(api: TemplateApi, name: string, options: OutputOptions): Promise<void> {
  const reply = await api('DELETE', '/api/templates/:name', { name });
  print(options, reply, `Removed ${reply.name}. The workspaces made from it stay.`);
}

export function templatesCommands(program: Command, { api }: ApiContext<TemplateEndpoint>): void {
  const template = program.command('template').alias('templates').description('make templates, and build them');
  const command = (usage: string, description: string): Command =>
    template
      .command(usage, { isDefault: usage === 'list' })
      .description(description)
      .option(...JSON_OPTION);
  command('list', 'list the templates, with their builds and pools').action((options) => list(api, options));
  command('set <name>', 'make or change a template; "" takes a setting out')
    .option('--description <text>', 'what it is for')
    .option('--git <url>', 'a repository to clone; end it with #name for a branch or tag')
    .option('--connection <owner/name>', 'your git connection, with which it is built')
    .option('--setup <command>', 'the command that installs its dependencies')
    .option('--timeout <minutes>', 'how long that may take', number)
    .option('--devcontainer', "follow the repository's devcontainer.json")
    .option('--no-devcontainer', 'do not follow it')
    .option('--prebuild', 'run set-up once, and make workspaces as copies')
    .option('--no-prebuild', 'run set-up in each workspace')
    .option('--pool <count>', 'keep this many copies running', number)
    .option('--image <name>', 'an image that the configuration permits')
    .option('--network <mode>', 'public, allowlist, none or full, as far as the configuration permits')
    .option('--root', 'allow sudo, if the configuration permits it')
    .option('--no-root', 'do not allow sudo')
    .option('--env <NAME=value...>', 'its variables')
    .option('--secret <name...>', 'its secrets')
    .option('--members <name...>', 'who may use it, besides owners')
    .option('--everyone', 'let every member use it')
    .option('--ttl <minutes>', 'the lifetime of its workspaces', number)
    .action((name, options) => set(api, name, options));
  command('build <name>', 'build a prepared template again')
    .option('--no-wait', 'do not follow the build')
    .action((name, options) => build(api, name, options));
  command('log <name>', "print the latest build's output, and follow it to its end").action((name, options) =>
    follow(api, name, options),
  );
  command('remove <name>', 'remove a template').action((name, options) => remove(api, name, options));
}
