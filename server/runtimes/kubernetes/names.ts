/** The chart's network policies select pods by `role` and `network`. */
export const LABELS = {
  role: 'berth.role',
  network: 'berth.network',
  workspace: 'berth.workspace',
  /** On a pod: the claim that it mounts. */
  claim: 'berth.claim',
  /** On a claim: its `ClaimUse`. */
  use: 'berth.use',
} as const;

export const ANNOTATIONS = {
  /** What cannot change while the pod runs. */
  shape: 'berth.shape',
  /** The images, the placement and the daemon, which change once nothing runs in the pod. */
  version: 'berth.version',
  /** On a claim that was set aside: when, or by which restore. */
  keptAs: 'berth.kept-as',
} as const;

export type Role = 'workspace' | 'job' | 'witness';

/** The chart creates it with no rights, and gives it the secrets that pull images. */
export const WORKSPACE_ACCOUNT = 'workspace';
export const MAIN_CONTAINER = 'main';

/** The name of a workspace's pod. A configured workspace's id is its name, which has no underscore. */
export function podName(id: string): string {
  return id.includes('_') ? id.replaceAll('_', '-') : `named-${id}`;
}
