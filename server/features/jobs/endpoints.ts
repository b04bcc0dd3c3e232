import { z } from 'zod';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { defineEndpoints, endpoint } from '../../kernel/http/endpoint.ts';
import type { Credentials } from '../../kernel/identity/credentials.ts';
import type { Workspace } from '../../kernel/workspaces/workspace.ts';
import { definitionShape, jobName } from './definition.ts';
import type { Jobs } from './jobs.ts';
import type { Job, Run } from './model.ts';
import type { Runner, RunnerServices } from './runner.ts';
import { jobSchema, runSchema, type Views } from './views.ts';

const workspace = z.string();
const aJob = { workspace, name: jobName };
const aRun = { ...aJob, id: z.string().max(100) };
const { timeout_ms: timeoutMs, ...definition } = definitionShape;

type Services = RunnerServices & { credentials: Credentials };

export const jobEndpoints = defineEndpoints((services: Services, jobs: Jobs, runner: Runner, views: Views) => {
  const { guard, credentials, store, runs } = services;

  function find(place: Workspace, { name, id }: { name: string; id: string }): { job: Job; run: Run } {
    const job = jobs.get(place, name);
    const run = runs.find(job.id, id);
    if (run) return { job, run };
    throw new BerthError('E_NOT_FOUND', `The job ${name} has no such run. Only its latest runs are kept.`);
  }

  return [
    endpoint({
      method: 'GET',
      path: '/api/workspaces/:workspace/jobs',
      access: 'viewer',
      summary: "List a workspace's jobs, each with its last run",
      input: { workspace },
      output: z.object({ jobs: z.array(jobSchema) }),
      handle: (input, { member }) => ({
        jobs: store
          .inWorkspace(guard.workspaceToView(member, input.workspace).id)
          .map((job) => views.job(job, member, 1)),
      }),
    }),
    endpoint({
      method: 'PUT',
      path: '/api/workspaces/:workspace/jobs/:name',
      access: 'member',
      summary: 'Save or replace a job, which runs with the rights of this admin token or else of its member',
      input: { workspace, ...definition, timeoutMs },
      output: jobSchema.extend({ notes: z.array(z.string()) }),
      async handle({ workspace: name, timeoutMs: timeout_ms, ...given }, { member, request }) {
        const place = guard.workspaceToChange(member, name);
        const caller = credentials.callerFor(request.raw, member);
        const { job, notes } = await jobs.save(place, caller, { ...given, timeout_ms });
        return { ...views.job(job, member, 1), notes };
      },
    }),
    endpoint({
      method: 'DELETE',
      path: '/api/workspaces/:workspace/jobs/:name',
      access: 'member',
      summary: 'Delete a job, and stop its run',
      input: aJob,
      output: z.object({}),
      async handle(input, { member }) {
        await jobs.remove(guard.workspaceToChange(member, input.workspace), input.name);
        return {};
      },
    }),
    endpoint({
      method: 'GET',
      path: '/api/workspaces/:workspace/jobs/:name/runs',
      access: 'viewer',
      summary: "List a job's queued and latest runs, newest first",
      input: aJob,
      output: z.object({ runs: z.array(runSchema) }),
      handle(input, { member }) {
        const { id } = jobs.get(guard.workspaceToView(member, input.workspace), input.name);
        return { runs: [...runs.open(id).toReversed(), ...runs.ended(id)].map((run) => views.run(run)) };
      },
    }),
    endpoint({
      method: 'POST',
      path: '/api/workspaces/:workspace/jobs/:name/runs',
      access: 'member',
      summary: 'Queue a run of a job',
      input: aJob,
      output: runSchema,
      handle: (input, { member }) =>
        views.run(jobs.runNow(jobs.get(guard.workspaceToChange(member, input.workspace), input.name))),
    }),
    endpoint({
      method: 'GET',
      path: '/api/workspaces/:workspace/jobs/:name/runs/:id',
      access: 'viewer',
      summary: 'Read a run, and once its command has ended the head and tail of its log',
      input: aRun,
      output: runSchema.extend({ log: z.string() }),
      handle(input, { member }) {
        const { run } = find(guard.workspaceToView(member, input.workspace), input);
        return { ...views.run(run), log: runs.logOf(run) };
      },
    }),
    endpoint({
      method: 'DELETE',
      path: '/api/workspaces/:workspace/jobs/:name/runs/:id',
      access: 'member',
      summary: 'Cancel a run that is queued or under way',
      input: aRun,
      output: z.object({}),
      handle(input, { member }) {
        const { job, run } = find(guard.workspaceToChange(member, input.workspace), input);
        runner.cancel(job, run, `${member.name} cancelled it.`);
        return {};
      },
    }),
  ];
});
