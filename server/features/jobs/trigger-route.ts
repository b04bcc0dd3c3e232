import type { FastifyInstance, FastifyRequest } from 'fastify';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { HttpError } from '../../lib/http-error.ts';
import { MINUTE_MS } from '../../lib/time.ts';
import { type Job, RUNNING } from './model.ts';
import type { Runner, RunnerServices } from './runner.ts';
import { readTrigger } from './trigger-body.ts';
import { TRIGGER_PATH } from './views.ts';

const LARGEST_BODY_KB = 256;
const LARGEST_DISCARDED_BYTES = 64 * 2 ** 20;
const TRIGGERS_A_MINUTE = 120;

type Trigger = FastifyRequest<{ Params: { secret: string } }>;

/** A POST to a job's secret URL queues a run, and is answered before the run begins. */
export function registerTriggerRoute(app: FastifyInstance, services: RunnerServices, runner: Runner): void {
  const { store, runs, guard, audit } = services;
  const count = app.createRateLimit({
    max: TRIGGERS_A_MINUTE,
    timeWindow: MINUTE_MS,
    keyGenerator: (request) => (request as Trigger).params.secret,
  });

  // The body is passed on as it is, whatever its content type says.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));
  app.setErrorHandler((error: { code?: string }, request, reply) => {
    if (error.code !== 'FST_ERR_CTP_BODY_TOO_LARGE') throw error;
    const message = `A trigger's body may have ${LARGEST_BODY_KB} KB. Nothing was queued; send a link to the data instead.`;
    // The connection stays open, so that a client that is still sending gets the reply.
    if (Number(request.headers['content-length']) <= LARGEST_DISCARDED_BYTES) reply.removeHeader('connection');
    throw new HttpError(413, 'E_TOO_LARGE', message);
  });

  function find({ params }: Trigger): { job: Job; access: NonNullable<ReturnType<typeof guard.onBehalfOf>> } {
    const job = store.byKey(params.secret);
    const access = job && guard.onBehalfOf(job.plan.callerId, job.workspaceId, RUNNING);
    if (job && access) return { job, access };
    throw new BerthError('E_NOT_FOUND', 'No job has this URL, or the job has ended. Ask for a new one.');
  }

  /** Runs before the body is read. */
  async function admit(request: Trigger): Promise<void> {
    find(request);
    const rate = await count(request);
    if (rate.isAllowed || !rate.isExceeded) return;
    const message = `A job takes ${TRIGGERS_A_MINUTE} triggers a minute. This one was not queued; try again in ${rate.ttlInSeconds} s.`;
    throw new HttpError(429, 'E_BUSY', message, { 'retry-after': String(rate.ttlInSeconds) });
  }

  const openapi = {
    summary: 'Queue a run of a job by its URL',
    consumes: '*/*',
    produces: 'application/json',
    status: 202,
  };
  const options = {
    config: { access: 'public', openapi },
    bodyLimit: LARGEST_BODY_KB * 1024,
    onRequest: admit,
  } as const;
  app.post(`${TRIGGER_PATH}/:secret`, options, async (request: Trigger, reply) => {
    const { job, access } = find(request);
    const input = (request.body as Buffer | undefined) ?? Buffer.alloc(0);
    const { isRepeated, ...details } = readTrigger(input);
    const earlier = isRepeated && details.delivery ? runs.findDelivery(job.id, details.delivery) : undefined;
    const run = earlier ?? runner.enqueue(job, { cause: 'trigger', input, ...details });
    audit.record({
      event: 'job.triggered',
      member: access.caller.member.name,
      token: access.caller.name,
      tokenId: access.caller.id,
      address: request.ip,
      workspace: access.workspace.name,
      outcome: earlier ? 'repeated' : 'ok',
      detail: `${job.name} ${run.id}: ${input.length} bytes`,
    });
    return reply.code(202).send({ runId: run.id });
  });
}
