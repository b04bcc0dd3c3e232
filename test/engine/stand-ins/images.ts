import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT } from '../deployment.ts';
import { output } from '../programs.ts';

/** What compose.yaml is told to use in place of the images that it would pull. */
export const STAND_INS = {
  NODE_IMAGE: 'localhost/stand-in-node',
  CADDY_IMAGE: 'localhost/stand-in-caddy',
  CLOUDFLARED_IMAGE: 'localhost/stand-in-cloudflared',
};

/** From buildah's name to the engine's, bases first. */
const IMAGES = {
  ...Object.fromEntries(Object.values(STAND_INS).map((name) => [name, name])),
  'localhost/berth-sandbox': `${PROJECT}-sandbox`,
  'localhost/berth-server': `${PROJECT}-server`,
};

export async function buildImages(cache: string, checkout: string) {
  const nodeVersion = /NODE_IMAGE=node:([\d.]+)/.exec(readFileSync(join(checkout, 'Dockerfile'), 'utf8'))![1]!;
  await output(['nice', '-n5', join(import.meta.dirname, 'make-bases.sh'), cache, nodeVersion]);
  await output(['nice', '-n5', join(import.meta.dirname, 'build-images.sh'), cache, checkout]);
}

export async function loadImages(cache: string, dockerHost: string) {
  const buildah = (...args: string[]) =>
    output(['buildah', '--root', join(cache, 'images'), '--runroot', join(cache, 'images-run'), ...args]);
  const docker = (...args: string[]) => output(['docker', '--host', dockerHost, ...args]);
  const folder = join(cache, 'export');
  for (const [built, name] of Object.entries(IMAGES)) {
    const { FromImageID, OCIv1 } = JSON.parse(await buildah('inspect', '--type', 'image', built));
    const ids = (await docker('images', '--quiet', '--no-trunc')).split('\n').filter(Boolean);
    if (!ids.includes(`sha256:${FromImageID}`)) {
      const present = ids.length ? JSON.parse(await docker('image', 'inspect', ...ids)) : [];
      const layers: string[] = OCIv1.rootfs.diff_ids;
      rmSync(folder, { recursive: true, force: true });
      await buildah('push', '--quiet', '--disable-compression', built, `dir:${folder}`);
      const Layers = layers.map((layer) => layer.replace('sha256:', ''));
      writeFileSync(join(folder, 'manifest.json'), JSON.stringify([{ Config: FromImageID, Layers }]));
      // The engine never opens a layer that it has, and sending one to an emulated machine takes minutes.
      const files = ['manifest.json', FromImageID, ...new Set(Layers.slice(sharedLayers(layers, present)))];
      await output(['tar', '--create', '--file', 'image.tar', ...files], { cwd: folder });
      await docker('load', '--quiet', '--input', join(folder, 'image.tar'));
      rmSync(folder, { recursive: true });
    }
    await docker('tag', FromImageID, name);
  }
  await docker('image', 'prune', '--force');
}

/** How many of an image's first layers the engine already holds. */
function sharedLayers(layers: string[], images: { RootFS: { Layers: string[] } }[]) {
  const lengths = images.map(({ RootFS }) => [...layers, 'end'].findIndex((layer, at) => RootFS.Layers[at] !== layer));
  return Math.max(0, ...lengths);
}
