import { z } from 'zod';
import { CHANGES, defineTools, EXECUTES, READS, workspaceTool } from '../../kernel/tools/tool.ts';
import { lines } from '../processes/public.ts';
import { definitionShape, jobName } from './definition.ts';
import type { Jobs } from './jobs.ts';
import { lastLines, type RunnerServices } from './runner.ts';
import type { Views } from './views.ts';
import { describeJob } from './wording.ts';

const LISTED_RUNS = 3;
/** What the commands, outcomes and logs of all jobs may take of a result, each. */
const SHARED_CHARACTERS = 4000;

/** The ellipsis tells masking where a secret may have been cut. */
const cut = (text: string, most: number): string => (text.length > most ? `${text.slice(0, most)}…` : text);

export const jobTools = defineTools(({ store, runs }: RunnerServices, jobs: Jobs, views: Views) => [
  workspaceTool({
    name: 'save_job',
    title: 'Save job',
    group: 'processes',
    description:
      'Saves or replaces a command that runs after the chat ends: on cron (5 fields; timezone default UTC), or with trigger at each POST to a secret URL, as from a Notion button. The body is in the file $BERTH_JOB_INPUT. publish is a file that it writes, sent to a new page under the Notion page or database in page, or appended to the triggering page if that lies there. run_now also queues a run.',
    annotations: EXECUTES,
    noteworthy: true,
    input: { ...definitionShape, run_now: z.boolean().optional() },
    subjects: ({ command, cwd, publish }) => ({
      commands: [command],
      paths: [cwd, publish].flatMap((each) => each ?? []),
    }),
    async run({ run_now, ...definition }, { workspace, caller, signal }) {
      const { job, notes } = await jobs.save(workspace, caller, definition, signal);
      if (run_now) jobs.runNow(job);
      const later = run_now ? ['A run is queued, and list_jobs shows how it ends.'] : [];
      return { ...views.job(job, caller.member, 0), notes: [...notes, ...later] };
    },
    render: (saved) => lines(`Saved ${describeJob(saved)}`, ...saved.notes),
  }),
  workspaceTool({
    name: 'list_jobs',
    title: 'List jobs',
    group: 'processes',
    description: 'Lists the saved jobs with their next and last runs.',
    annotations: READS,
    input: {},
    async run(_input, { workspace, caller }) {
      const all = store.inWorkspace(workspace.id);
      const share = Math.floor(SHARED_CHARACTERS / all.length);
      const listed = all.map((job) => {
        const view = views.job(job, caller.member, all.length > 5 ? 1 : LISTED_RUNS);
        const [last] = runs.ended(job.id, 1);
        return {
          ...view,
          command: cut(view.command, share),
          runs: view.runs.map((run) => ({ ...run, outcome: run.outcome && cut(run.outcome, share) })),
          lastOutput: (last && lastLines(runs.logOf(last), Math.min(share, 1000))) || undefined,
        };
      });
      return { jobs: listed };
    },
    render: ({ jobs }) =>
      jobs
        .map((job) => lines(describeJob(job), job.lastOutput && `[end of its last output]\n${job.lastOutput}`))
        .join('\n\n') || 'This workspace has no jobs. save_job makes one.',
  }),
  workspaceTool({
    name: 'delete_job',
    title: 'Delete job',
    group: 'processes',
    description: 'Deletes a job with its URL and runs, and stops a run that is under way.',
    annotations: CHANGES,
    input: { name: jobName },
    async run({ name }, { workspace }) {
      await jobs.remove(workspace, name);
      return { name, deleted: true };
    },
    render: ({ name }) => `Deleted the job ${name}.`,
  }),
]);
