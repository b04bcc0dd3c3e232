import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { output } from '../programs.ts';
import type { Image } from '../stand-ins/images.ts';

const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');

/**
 * Makes the disk of /var/lib/docker with these images on it, in the layout of the engine's overlay2 driver.
 * `docker load` would hash and unpack them under emulation, at a few megabytes a second.
 */
export async function makeEngineDisk(folder: string, images: Image[]) {
  const tags = images.map(({ name, id }) => [name, { [`${name}:latest`]: `sha256:${id}` }]);
  const repositories = JSON.stringify({ Repositories: Object.fromEntries(tags) });
  const tree = join(folder, 'engine');
  const [disk, stamp] = [`${tree}.img`, `${tree}.json`];
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === repositories) return;

  for (const path of [stamp, disk, tree]) rmSync(path, { recursive: true, force: true });
  mkdirSync(join(tree, 'overlay2/l'), { recursive: true });
  write(join(tree, 'image/overlay2'), { 'repositories.json': repositories });
  for (const { id, config, layers } of images) {
    write(join(tree, 'image/overlay2/imagedb/content/sha256'), { [id]: config });
    await addLayers(tree, layers);
  }
  await output(['nice', '-n5', 'mke2fs', '-q', '-t', 'ext4', '-O', '^has_journal', '-d', tree, disk, '16G']);
  rmSync(tree, { recursive: true });
  writeFileSync(stamp, repositories);
}

async function addLayers(tree: string, layers: Image['layers']) {
  let parent: string | undefined;
  const lower: string[] = [];
  for (const { digest, size, folder } of layers) {
    const id = parent ? sha256(`${parent} ${digest}`) : digest.slice('sha256:'.length);
    const link = id.slice(0, 26).toUpperCase();
    const place = join(tree, 'overlay2', id);
    if (!existsSync(place)) {
      const record = { diff: digest, size: String(size), 'cache-id': id, ...(parent && { parent }) };
      write(join(tree, 'image/overlay2/layerdb/sha256', id), record);
      write(place, { link, committed: '', ...(parent && { lower: lower.join(':') }) });
      // Hard links would fail while buildah keeps its store on a mount of its own.
      await output(['cp', '--archive', '--reflink=auto', folder, join(place, 'diff')]);
      symlinkSync(`../${id}/diff`, join(tree, 'overlay2/l', link));
    }
    parent = `sha256:${id}`;
    lower.unshift(`l/${link}`);
  }
}

function write(folder: string, files: Record<string, string>) {
  mkdirSync(folder, { recursive: true });
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
}
