import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { runtimeFolder } from '../folders/layout.ts';
import { LABELS } from './containers.ts';
import { type Engine, ignoreStatus } from './engine.ts';

/** `system` comes first, so that a restore learns at once that the others belong on volumes. */
export const VOLUME_PARTS = ['system', 'files', 'home', 'state'] as const;
export type VolumeNames = Record<(typeof VOLUME_PARTS)[number], string>;

const RECORD = 'volumes';
const DRAFT_RECORD = 'volumes.draft';
const KEY_LABEL = 'berth.volume';

/**
 * The engine's volumes of the workspaces in a data folder. Their names come from a random key in the workspace's
 * `runtime` folder, so they go wherever that folder is moved, as by a restore.
 */
export class Volumes {
  constructor(
    private readonly engine: Engine,
    private readonly dataDir: string,
    private readonly project: string | undefined,
  ) {}

  /** The volumes of the workspaces in another folder of the same layout. */
  in(dataDir: string): Volumes {
    return new Volumes(this.engine, dataDir, this.project);
  }

  of(id: string): VolumeNames | undefined {
    const key = this.keyIn(id, RECORD);
    return key === undefined ? undefined : namesOf(key);
  }

  /** The volumes become the workspace's only once `fill` has succeeded. */
  async create<Result>(id: string, fill: (volumes: VolumeNames) => Promise<Result>): Promise<Result> {
    await this.removeRecorded(id, DRAFT_RECORD);
    const key = randomBytes(12).toString('hex');
    const draft = this.recordOf(id, DRAFT_RECORD);
    await mkdir(dirname(draft), { recursive: true });
    await writeFile(draft, key, { flush: true });
    try {
      const Labels = {
        [KEY_LABEL]: key,
        [LABELS.workspace]: id,
        ...(this.project && { [LABELS.project]: this.project }),
      };
      const names = namesOf(key);
      for (const Name of Object.values(names)) await this.engine.ask((docker) => docker.createVolume({ Name, Labels }));
      const result = await fill(names);
      await rename(draft, this.recordOf(id, RECORD));
      return result;
    } catch (error) {
      await this.removeRecorded(id, DRAFT_RECORD).catch(() => {});
      throw error;
    }
  }

  async remove(id: string): Promise<void> {
    for (const record of [DRAFT_RECORD, RECORD]) await this.removeRecorded(id, record);
  }

  /** Leaves the records, for a folder that this process must not write in. */
  async removeOnlyVolumes(id: string): Promise<void> {
    for (const record of [DRAFT_RECORD, RECORD]) await this.removeKeyed(this.keyIn(id, record));
  }

  private async removeRecorded(id: string, record: string): Promise<void> {
    await this.removeKeyed(this.keyIn(id, record));
    await rm(this.recordOf(id, record), { force: true });
  }

  private async removeKeyed(key: string | undefined): Promise<void> {
    if (key === undefined) return;
    const label = [`${KEY_LABEL}=${key}`, ...(this.project ? [`${LABELS.project}=${this.project}`] : [])];
    await this.engine.ask(async (docker) => {
      for (const { Name } of (await docker.listVolumes({ filters: { label } })).Volumes ?? []) {
        // A stopped workspace, or a job that a crash left behind, would hold the volume.
        for (const { Id } of await docker.listContainers({ all: true, filters: { volume: [Name] } }))
          await docker.getContainer(Id).remove({ force: true }).catch(ignoreStatus(404, 409));
        await docker.getVolume(Name).remove().catch(ignoreStatus(404));
      }
    }, Number.POSITIVE_INFINITY);
  }

  private keyIn(id: string, record: string): string | undefined {
    const file = this.recordOf(id, record);
    const key = existsSync(file) ? readFileSync(file, 'utf8') : '';
    return /^[0-9a-f]{24}$/.test(key) ? key : undefined;
  }

  private recordOf(id: string, record: string): string {
    return join(runtimeFolder(this.dataDir, id), record);
  }
}

function namesOf(key: string): VolumeNames {
  return Object.fromEntries(VOLUME_PARTS.map((part) => [part, `berth-${key}-${part}`])) as VolumeNames;
}
