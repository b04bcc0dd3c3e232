import { apiFeature } from './api/feature.ts';
import { auditFeature } from './audit/feature.ts';
import { auditPostgresFeature } from './audit/postgres/feature.ts';
import { authFeature } from './auth/feature.ts';
import { browserFeature } from './browser/feature.ts';
import { operatorFeature } from './cli/feature.ts';
import { codeFeature } from './code/feature.ts';
import { consoleFeature } from './console/feature.ts';
import type { Core } from './core.ts';
import { egressFeature } from './egress/feature.ts';
import type { Feature } from './feature.ts';
import { historyFeature } from './history/feature.ts';
import { ingressFeature } from './ingress/feature.ts';
import { metricsFeature } from './metrics/feature.ts';
import { notionFeature } from './notion/feature.ts';
import { policyFeature } from './policy/feature.ts';
import { previewsFeature } from './previews/feature.ts';
import { secretsFeature } from './secrets/feature.ts';
import { terminalsFeature } from './terminals/feature.ts';
import { fileTools } from './tools/files/index.ts';
import { processTools } from './tools/processes/index.ts';
import { searchTools } from './tools/search/index.ts';
import { taskTools } from './tools/tasks.ts';
import { workspaceInfo } from './tools/workspace-info.ts';
import { transferFeature } from './transfer/feature.ts';
import { workspacesFeature } from './workspaces/feature.ts';

/** Steps run in this order around each call, the first outermost. */
export function createFeatures(core: Core): Feature[] {
  const features: Feature[] = [
    {
      tools: [
        workspaceInfo(core, () => features),
        ...fileTools,
        ...searchTools,
        ...processTools,
        ...taskTools(core.tasks),
      ],
    },
    ingressFeature(core),
    authFeature(core),
    secretsFeature(core),
    consoleFeature(core),
    policyFeature(core),
    workspacesFeature(core),
    historyFeature(core),
    egressFeature(core),
    previewsFeature(core),
    browserFeature(core),
    transferFeature(core),
    terminalsFeature(core),
    codeFeature(core),
    notionFeature(core),
    auditFeature(core),
    auditPostgresFeature(core),
    metricsFeature(core),
    apiFeature(core),
    operatorFeature(core, () => features),
  ];
  return features;
}
