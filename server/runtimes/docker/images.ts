import { promisify } from 'node:util';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { type Engine, statusOf } from './engine.ts';
import { DEFAULT_IMAGE } from './settings.ts';

const PULL_TIMEOUT_MS = 30 * 60_000;

export async function localImageId(engine: Engine, image: string): Promise<string | undefined> {
  return (await engine.find((docker) => docker.getImage(image).inspect()))?.Id;
}

/** Pulls an image that the engine lacks. Berth's own is built, and no registry is asked for its name. Gives its id. */
export async function ensureImage(engine: Engine, image: string): Promise<string> {
  const present = await localImageId(engine, image);
  if (present) return present;
  if (image !== DEFAULT_IMAGE) await pull(engine, image);
  const pulled = await localImageId(engine, image);
  if (pulled) return pulled;
  const remedy =
    image === DEFAULT_IMAGE
      ? `build it with \`docker build --tag ${DEFAULT_IMAGE} sandbox-image\``
      : 'build it with `docker compose build`, or fetch it with `docker pull`';
  throw new BerthError(
    'E_WORKSPACE_UNAVAILABLE',
    `The Docker engine has no image ${image}. The operator can ${remedy}.`,
  );
}

async function pull(engine: Engine, image: string): Promise<void> {
  await engine.ask(async (docker) => {
    const progress = await docker.pull(image).catch((error) => {
      if (statusOf(error) === undefined) throw error;
    });
    if (progress) await promisify((done) => docker.modem.followProgress(progress, done))().catch(() => {});
  }, PULL_TIMEOUT_MS);
}
