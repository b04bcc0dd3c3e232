import type { Fields } from '../support/client.ts';
import { codeOf, type Outcome, type Probes, type Scene, text } from './probe.ts';
import { PAUSED_WORKSPACE } from './requests.ts';

async function save({ client, afterwards }: Scene, job: Fields): Outcome {
  const code = await codeOf(client, 'save_job', { command: 'true', ...job });
  if (code === 'ok') afterwards(() => client.call('delete_job', { name: job.name }));
  return code;
}

/** Posts to the URL of a job of the scene's own, whose runs stay queued since its workspace is paused. */
function posting(name: string): (scene: Scene, body: string) => Outcome {
  const job = { workspace: PAUSED_WORKSPACE, name };
  const path = '/api/workspaces/:workspace/jobs/:name';
  let url: string | undefined;
  return async ({ target, afterwards }, body) => {
    if (!url) {
      ({ url } = await target.operator('PUT', path, { ...job, command: 'true', trigger: true }));
      afterwards(() => target.operator('DELETE', path, job));
    }
    const response = await fetch(url as string, { method: 'POST', body });
    return ((await response.json()) as Fields).code ?? 'ok';
  };
}

const [postSized, postToQueue] = [posting('sized'), posting('queue')];
/** A page's event that is delivered again counts as a trigger, and adds no run. */
const REPEATED = JSON.stringify({
  source: { event_id: 'e', attempt: 2 },
  data: { object: 'page', id: 'a'.repeat(32) },
});
const postOften = posting('often');

export const jobProbes: Probes = {
  'jobs of a workspace': { counted: (scene, place) => save(scene, { name: `count-${place}` }) },
  "a job's command": { sized: (scene, length) => save(scene, { name: `length-${length}`, command: text(length) }) },
  "a trigger's body": { sized: (scene, bytes) => postSized(scene, text(bytes)) },
  'waiting runs of a job': { counted: (scene) => postToQueue(scene, '') },
  'triggers of a job a minute': { counted: (scene) => postOften(scene, REPEATED) },
};
