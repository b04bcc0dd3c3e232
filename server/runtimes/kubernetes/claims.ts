import { PatchStrategy, setHeaderOptions, type V1PersistentVolumeClaim } from '@kubernetes/client-node';
import { Mutex } from '../../lib/mutex.ts';
import { type Cluster, ignoreStatus } from './cluster.ts';
import { ANNOTATIONS, LABELS, podName } from './names.ts';
import { nameOf } from './pods.ts';
import type { ClusterOptions } from './settings.ts';

/** A claim cannot be renamed, so a label says whether it is in use, being filled, or set aside. */
export type ClaimUse = 'current' | 'copying' | 'restoring' | 'replaced';

export interface Claim {
  name: string;
  /** The workspace's. */
  id: string;
  /** One that never got a volume holds nothing. */
  isBound: boolean;
}

const AS_MERGE_PATCH = setHeaderOptions('Content-Type', PatchStrategy.MergePatch);

function claimOf(claim: V1PersistentVolumeClaim): Claim {
  const id = claim.metadata?.labels?.[LABELS.workspace] as string;
  return { name: nameOf(claim), id, isBound: Boolean(claim.spec?.volumeName) };
}

/** The volume claims of workspaces. */
export class Claims {
  private readonly mutex = new Mutex();

  constructor(
    private readonly cluster: Cluster,
    private readonly options: ClusterOptions,
  ) {}

  async list({ use, id }: { use?: ClaimUse; id?: string }): Promise<Claim[]> {
    const having = (label: string, value: string | undefined): string => (value ? `${label}=${value}` : label);
    const labelSelector = [having(LABELS.use, use), having(LABELS.workspace, id)].join();
    const { items } = await this.cluster.ask((core, namespace) =>
      core.listNamespacedPersistentVolumeClaim({ namespace, labelSelector }),
    );
    return items.filter(({ metadata }) => !metadata?.deletionTimestamp).map(claimOf);
  }

  async find(id: string, use: ClaimUse = 'current'): Promise<Claim | undefined> {
    return (await this.list({ id, use }))[0];
  }

  ensure(id: string, use: ClaimUse = 'current'): Promise<Claim> {
    return this.mutex.run(id, async () => (await this.find(id, use)) ?? this.create(id, use));
  }

  async mark({ name }: Claim, use: ClaimUse, keptAs?: string): Promise<void> {
    const body = { metadata: { labels: { [LABELS.use]: use }, annotations: { [ANNOTATIONS.keptAs]: keptAs } } };
    await this.cluster.ask((core, namespace) =>
      core.patchNamespacedPersistentVolumeClaim({ name, namespace, body }, AS_MERGE_PATCH),
    );
  }

  async remove({ name }: Claim): Promise<void> {
    await this.cluster.ask((core, namespace) =>
      core.deleteNamespacedPersistentVolumeClaim({ name, namespace }).catch(ignoreStatus(404)),
    );
  }

  private async create(id: string, use: ClaimUse): Promise<Claim> {
    const body: V1PersistentVolumeClaim = {
      metadata: { generateName: `${podName(id)}-`, labels: { [LABELS.workspace]: id, [LABELS.use]: use } },
      spec: {
        accessModes: ['ReadWriteOnce'],
        storageClassName: this.options.storageClass || undefined,
        resources: { requests: { storage: this.options.volumeSize } },
      },
    };
    return claimOf(
      await this.cluster.ask((core, namespace) => core.createNamespacedPersistentVolumeClaim({ namespace, body })),
    );
  }
}
