import { z } from 'zod';
import type { Settings } from '../../kernel/settings/settings.ts';
import type { SettingsOf } from '../../lib/settings/values.ts';

const quantity = z.string().regex(/^\d+(\.\d+)?([KMGT]i|[kMGT])$/, { error: 'expected a size such as 20Gi' });

const clusterOptions = z.strictObject({
  /** Holds this installation's workspaces, and nothing of another's. */
  namespace: z.string().min(1),
  /** Of a workspace that names none. */
  image: z.string().min(1),
  /** The daemon is copied out of it, and jobs run in it. */
  serverImage: z.string().min(1),
  runtimeClass: z.string().optional(),
  nodeSelector: z.record(z.string(), z.string()).optional(),
  tolerations: z.array(z.looseObject({})).optional(),
  storageClass: z.string().optional(),
  volumeSize: quantity.default('20Gi'),
  scratchSize: quantity.default('10Gi'),
  requests: z
    .strictObject({ memoryMb: z.int().positive().default(512), cpus: z.number().positive().default(0.1) })
    .prefault({}),
});
export type ClusterOptions = z.output<typeof clusterOptions>;

function fromJson(text: string, context: z.RefinementCtx): unknown {
  try {
    return JSON.parse(text);
  } catch {
    context.addIssue('expected JSON, as the Helm chart writes it');
    return z.NEVER;
  }
}

export const kubernetesVariables = {
  BERTH_KUBERNETES: z
    .string()
    .transform(fromJson)
    .pipe(clusterOptions)
    .optional()
    .describe('Where and how pods run on the `kubernetes` runtime, as JSON. The Helm chart writes it from its values.'),
  KUBECONFIG: z
    .string()
    .optional()
    .describe("The file that names the `kubernetes` runtime's cluster. Unset: the cluster that the server runs in."),
};

export type KubernetesSettings = Settings & SettingsOf<typeof kubernetesVariables>;
