import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { MIRROR_IMAGE, PROJECT, RELEASED_IMAGE } from '../deployment.ts';
import { output } from '../programs.ts';
import { checkOutRelease, hasRelease } from '../release.ts';

/** What compose.yaml is told to use in place of the images that it would pull. */
export const STAND_INS = {
  NODE_IMAGE: 'localhost/stand-in-node',
  MICROMAMBA_IMAGE: 'localhost/stand-in-micromamba',
  CADDY_IMAGE: 'localhost/stand-in-caddy',
  CLOUDFLARED_IMAGE: 'localhost/stand-in-cloudflared',
};

/** From the engine's name to buildah's. */
const NAMES = {
  ...Object.fromEntries(Object.values(STAND_INS).map((name) => [name, name])),
  [`${PROJECT}-sandbox`]: 'localhost/berth-sandbox',
  [`${PROJECT}-server`]: 'localhost/berth-server',
  [`${PROJECT}-keeper`]: 'localhost/berth-server',
  [MIRROR_IMAGE]: 'localhost/stand-in-mirror',
  ...(hasRelease() && { [RELEASED_IMAGE]: 'localhost/berth-released' }),
};

export interface Image {
  name: string;
  id: string;
  config: string;
  /** From the base up, each with the folder that holds it unpacked. */
  layers: { digest: string; size: number; folder: string }[];
}

export async function buildImages(cache: string, checkout: string) {
  const nodeVersion = /NODE_IMAGE=node:([\d.]+)/.exec(readFileSync(join(checkout, 'Dockerfile'), 'utf8'))![1]!;
  await output(['nice', '-n5', join(import.meta.dirname, 'make-bases.sh'), cache, nodeVersion]);
  const released = hasRelease() ? [join(cache, 'released')] : [];
  for (const folder of released) await checkOutRelease(folder);
  await output(['nice', '-n5', join(import.meta.dirname, 'build-images.sh'), cache, checkout, ...released]);
}

export async function builtImages(cache: string): Promise<Image[]> {
  const store = join(cache, 'images');
  const records = (path: string): any[] => JSON.parse(readFileSync(join(store, path), 'utf8'));
  const [images, layers] = [records('overlay-images/images.json'), records('overlay-layers/layers.json')];
  function stack(id: string | undefined): Image['layers'] {
    const layer = layers.find((record) => record.id === id);
    if (!layer) return [];
    const folder = join(store, 'overlay', layer.id, 'diff');
    return [...stack(layer.parent), { digest: layer['diff-digest'], size: layer['diff-size'], folder }];
  }
  const inspect = ['buildah', '--root', store, '--runroot', `${store}-run`, 'inspect', '--type=image'];
  return Promise.all(
    Object.entries(NAMES).map(async ([name, built]) => {
      const { FromImageID: id, Config: config } = JSON.parse(await output([...inspect, built]));
      return { name, id, config, layers: stack(images.find((image) => image.id === id).layer) };
    }),
  );
}
