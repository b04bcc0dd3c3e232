import { PassThrough, type Writable } from 'node:stream';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { SANDBOX } from '../../../sandbox-image/protocol/layout.ts';
import type {
  CopyOptions,
  CopyResult,
  StorageImport,
  StoragePart,
  StorageRef,
  WorkspaceStorage,
} from '../../kernel/workspaces/storage.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import { type PackResult, packTar, type TarTarget, unpackTar } from '../../lib/tar.ts';
import type { Claim, Claims, ClaimUse } from './claims.ts';
import { PARTS, VOLUME } from './in-pod/layout.ts';
import type { Jobs, Run } from './jobs.ts';
import { podName } from './names.ts';
import { fillingPod, visitingPod } from './pod-specs.ts';
import { isReady } from './pod-state.ts';
import type { Pods } from './pods.ts';
import type { ClusterOptions } from './settings.ts';

const COPIED_PARTS = ['files', 'home'];
/** Makes the folder that is its first argument, as set-up would, and runs the rest. */
const ENSURING_FOLDER = ['sh', '-c', '[ -d "$0" ] || { mkdir "$0" && chmod 00755 "$0"; } && exec "$@"'];

/** `leftOut` is relative to the part. */
function tarTarget(run: Run, { id, part }: StoragePart, leftOut: string[] = []): TarTarget {
  const path = `${VOLUME}/${part}`;
  const exclusions = ['--anchored', '--no-wildcards', ...leftOut.map((each) => `--exclude=./${each}`)];
  return {
    name: `workspaces/${id}/${part}`,
    path,
    run: ({ command: [tar, ...rest], ...streams }) =>
      run({
        ...streams,
        command: [...ENSURING_FOLDER, path, tar as string, ...(leftOut[0] ? exclusions : []), ...rest],
      }),
  };
}

/** Storage as one volume claim for each workspace, with a folder for each part. Data moves as tar, through the server. */
export class ClaimStorage implements WorkspaceStorage {
  constructor(
    private readonly options: ClusterOptions,
    private readonly claims: Claims,
    private readonly pods: Pods,
    private readonly jobs: Jobs,
  ) {}

  async list(): Promise<StoragePart[]> {
    const claims = await this.claims.list({ use: 'current' });
    return claims.filter(({ isBound }) => isBound).flatMap(({ id }) => PARTS.map((part) => ({ id, part })));
  }

  async findContaining(): Promise<undefined> {
    return undefined;
  }

  /** It is asked for often, so a workspace that runs is measured in its own pod. */
  async measure({ id }: StorageRef, signal?: AbortSignal): Promise<number> {
    const total = async (run: Run, folders: string[]): Promise<number | undefined> => {
      // A file that vanishes or cannot be read makes `du` fail, and it still prints the total of the rest.
      const { stdout } = await run({ command: ['du', '-skc', ...folders], signal });
      const kilobytes = /^(\d{1,13})\ttotal$/m.exec(stdout)?.[1];
      return kilobytes === undefined ? undefined : Number(kilobytes) * 1024;
    };
    const pod = await this.pods.find(podName(id));
    if (pod && isReady(pod)) {
      const bytes = await total((run) => this.jobs.run(podName(id), run), [SANDBOX.files, SANDBOX.home]);
      if (bytes !== undefined) return bytes;
    }
    const claim = await this.claims.find(id);
    if (!claim?.isBound) return 0;
    const folders = COPIED_PARTS.map((part) => `${VOLUME}/${part}`);
    const bytes = await this.visiting(claim, (run) => total(run, folders), signal);
    if (bytes === undefined) throw new Error('du gave no total');
    return bytes;
  }

  /** The two volumes may be on different nodes. The new one is put in use only when it is whole. */
  async copy(from: StorageRef, { id }: StorageRef, { withoutInHome, signal }: CopyOptions = {}): Promise<CopyResult> {
    if (await this.claims.find(id)) throw new Error(`Workspace ${id} has storage already.`);
    const source = await this.claims.find(from.id);
    if (!source?.isBound) return { unreadable: [] };
    const transfer = async (read: Run, write: Run): Promise<string[]> => {
      const unreadable: string[] = [];
      for (const part of COPIED_PARTS) {
        const origin = tarTarget(read, { id: from.id, part }, part === 'home' ? withoutInHome : []);
        const packed = await pipeTar(origin, tarTarget(write, { id, part }), signal);
        unreadable.push(...packed.unreadable.map((path) => `${part}/${path.replace(/^\.\//, '')}`));
      }
      return unreadable;
    };
    try {
      const target = await this.claims.ensure(id, 'copying');
      const fill = (read: Run): Promise<string[]> => this.filling(target, (write) => transfer(read, write), signal);
      const unreadable = await this.visiting(source, fill, signal);
      await this.claims.mark(target, 'current');
      return { unreadable };
    } catch (error) {
      // The caller's own `remove` reports a failure of this one.
      await this.remove(id).catch(() => {});
      if (!(error instanceof OperatorError)) throw error;
      const code = /No space left|quota exceeded/.test(error.message) ? 'E_NO_SPACE' : 'E_CONFLICT';
      throw new BerthError(
        code,
        `The files could not all be copied, and nothing of the copy is left: ${error.message}`,
      );
    }
  }

  async export(part: StoragePart, output: Writable, signal: AbortSignal): Promise<PackResult> {
    const claim = await this.claims.find(part.id);
    if (!claim) throw new OperatorError(`Workspace ${part.id} was removed just now.`);
    return this.visiting(claim, (run) => packTar(tarTarget(run, part), output, signal), signal);
  }

  async beginImport(): Promise<StorageImport> {
    const discard = (): Promise<void> => this.removeClaims({ use: 'restoring' });
    await discard();
    return {
      add: async (part, archive) => {
        const claim = await this.claims.ensure(part.id, 'restoring');
        const unpack = (run: Run): Promise<void> => unpackTar(tarTarget(run, part), archive);
        // Once the volume has its node, the last part's job may still be ending there.
        await (claim.isBound ? this.visiting(claim, unpack) : this.filling(claim, unpack));
      },
      commit: async (keepAs) => {
        await this.pods.removeWorkspaces();
        for (const claim of await this.claims.list({ use: 'current' }))
          await this.claims.mark(claim, 'replaced', keepAs);
        for (const claim of await this.claims.list({ use: 'restoring' })) await this.claims.mark(claim, 'current');
      },
      discard,
    };
  }

  /** The pod goes last, so that a call in between starts no new one on the old claim. */
  async setAside(id: string): Promise<void> {
    const claim = await this.claims.find(id);
    if (claim) await this.claims.mark(claim, 'replaced', new Date().toISOString());
    await this.pods.remove(podName(id), { force: true });
  }

  async remove(id: string): Promise<void> {
    await this.removeClaims({ id });
  }

  removeAll(): Promise<void> {
    return this.removeClaims({});
  }

  private async removeClaims(which: { use?: ClaimUse; id?: string }): Promise<void> {
    const claims = await this.claims.list(which);
    if (claims.length > 0) await this.jobs.removeOn(claims.map(({ name }) => name));
    for (const claim of claims) await this.claims.remove(claim);
  }

  private visiting<Result>(
    { name }: Claim,
    work: (run: Run) => Promise<Result>,
    signal?: AbortSignal,
  ): Promise<Result> {
    return this.jobs.inNewPod(visitingPod(this.options, name), work, signal);
  }

  private filling<Result>({ name }: Claim, work: (run: Run) => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    return this.jobs.inNewPod(fillingPod(this.options, name), work, signal);
  }
}

/** A failure at either end stops the other, and the first is reported. */
async function pipeTar(from: TarTarget, to: TarTarget, signal?: AbortSignal): Promise<PackResult> {
  const over = new AbortController();
  const archive = new PassThrough().on('error', () => {});
  try {
    const [packed] = await Promise.all([
      packTar(from, archive, AbortSignal.any([over.signal, ...(signal ? [signal] : [])])),
      // `tar` may end before it has read the archive's padding.
      unpackTar(to, archive).then(() => archive.resume()),
    ]);
    return packed;
  } finally {
    over.abort();
    archive.destroy();
  }
}
