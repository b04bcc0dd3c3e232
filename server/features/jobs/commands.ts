import { setTimeout as delay } from 'node:timers/promises';
import type { Command } from 'commander';
import type { Api } from '../../../client/api.ts';
import type { ApiContext, EndpointsOf } from '../../kernel/cli/context.ts';
import { JSON_OPTION, type OutputOptions, print, table } from '../../lib/cli/output.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import { MINUTE_MS } from '../../lib/time.ts';
import type { jobEndpoints } from './endpoints.ts';
import { OPEN_STATUSES } from './model.ts';
import { describeCauses, describeJob, describeRun } from './wording.ts';

type JobEndpoint = EndpointsOf<typeof jobEndpoints>;
type JobApi = Api<JobEndpoint>;

const JOB = '/api/workspaces/:workspace/jobs/:name';
const RUNS = `${JOB}/runs`;
const RUN = `${RUNS}/:id`;
const POLL_MS = 500;

interface Options extends OutputOptions {
  workspace: string;
}

interface SaveOptions extends Options {
  cwd?: string;
  cron?: string;
  timezone?: string;
  trigger?: boolean;
  publish?: string;
  page?: string;
  connection?: string;
  timeoutMinutes?: string;
}

async function list(api: JobApi, options: Options): Promise<void> {
  const { jobs } = await api('GET', '/api/workspaces/:workspace/jobs', { workspace: options.workspace });
  const rows = jobs.map((job) => [
    job.name,
    job.problem ? 'ended: save it again' : describeCauses(job),
    job.nextRun?.slice(0, 16),
    job.runs[0]?.status,
    job.command.slice(0, 60),
  ]);
  print(options, jobs, table(['NAME', 'RUNS', 'NEXT (UTC)', 'LAST RUN', 'COMMAND'], rows));
}

async function save(api: JobApi, name: string, command: string, options: SaveOptions): Promise<void> {
  const { json: _json, timeoutMinutes, ...given } = options;
  const timeoutMs = timeoutMinutes === undefined ? undefined : Number(timeoutMinutes) * MINUTE_MS;
  if (timeoutMs !== undefined && !(timeoutMs > 0)) throw new OperatorError('--timeout-minutes takes a number above 0.');
  const job = await api('PUT', JOB, { ...given, name, command, timeoutMs });
  print(options, job, [`Saved ${describeJob(job)}`, ...job.notes].join('\n'));
}

async function run(api: JobApi, name: string, options: Options & { wait?: boolean }): Promise<void> {
  const { workspace } = options;
  const queued = await api('POST', RUNS, { workspace, name });
  if (!options.wait)
    return print(options, queued, `Queued ${queued.id}. \`berth job runs ${name}\` shows how it ends.`);
  for (;;) {
    await delay(POLL_MS);
    const latest = await api('GET', RUN, { workspace, name, id: queued.id });
    if (OPEN_STATUSES.includes(latest.status)) continue;
    if (latest.status !== 'succeeded') process.exitCode = 1;
    return print(options, latest, `${latest.log}${describeRun(latest)}`);
  }
}

async function listRuns(api: JobApi, name: string, options: Options): Promise<void> {
  const { runs } = await api('GET', RUNS, { workspace: options.workspace, name });
  const rows = runs.map((each) => [each.id, each.queuedAt.slice(0, 19), each.cause, each.status, each.outcome]);
  print(options, runs, table(['ID', 'QUEUED (UTC)', 'CAUSE', 'STATUS', 'OUTCOME'], rows));
}

async function showLog(api: JobApi, name: string, given: string | undefined, options: Options): Promise<void> {
  const { workspace } = options;
  const id = given ?? (await api('GET', RUNS, { workspace, name })).runs.find(({ endedAt }) => endedAt)?.id;
  if (!id) throw new OperatorError(`No run of ${name} has ended yet. \`berth job run ${name}\` starts one.`);
  const found = await api('GET', RUN, { workspace, name, id });
  print(options, found, `${found.log}${describeRun(found)}`);
}

export function jobsCommands(program: Command, { api }: ApiContext<JobEndpoint>): void {
  const job = program.command('job').description('run saved commands on a schedule, or when a URL is called');
  const add = (usage: string, description: string, isDefault = false): Command =>
    job
      .command(usage, { isDefault })
      .description(description)
      .option('--workspace <name>', 'the workspace', 'default')
      .option(...JSON_OPTION);
  add('list', 'list the jobs', true).action((options) => list(api, options));
  add('save <name> <command>', 'save or replace a job')
    .option('--cron <schedule>', 'five fields, such as "30 6 * * 1-5"')
    .option('--timezone <zone>', 'such as Europe/Berlin (default: UTC)')
    .option('--trigger', 'give it a secret URL, at which a POST starts a run')
    .option('--publish <file>', 'publish this file to Notion after each run')
    .option('--page <link>', 'the Notion page or database that it goes under')
    .option('--connection <name>', 'the Notion connection, if there are several')
    .option('--cwd <folder>', 'where the command runs')
    .option('--timeout-minutes <minutes>', 'when a run is killed (default: 60)')
    .action((name, command, options) => save(api, name, command, options));
  add('run <name>', 'queue a run')
    .option('--wait', 'wait for its end, print its log, and fail if it does')
    .action((name, options) => run(api, name, options));
  add('runs <name>', 'list the latest runs').action((name, options) => listRuns(api, name, options));
  add('log <name> [run]', "print a run's log, by default the last one's").action((name, id, options) =>
    showLog(api, name, id, options),
  );
  add('cancel <name> <run>', 'cancel a run').action(async (name, id, options: Options) =>
    print(options, await api('DELETE', RUN, { workspace: options.workspace, name, id }), `Cancelled ${id}.`),
  );
  add('delete <name>', 'delete a job').action(async (name, options: Options) =>
    print(options, await api('DELETE', JOB, { workspace: options.workspace, name }), `Deleted ${name}.`),
  );
}
