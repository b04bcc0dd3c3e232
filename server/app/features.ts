import { auditFeature } from '../features/audit/feature.ts';
import { auditPostgresFeature } from '../features/audit-postgres/feature.ts';
import { browserFeature } from '../features/browser/feature.ts';
import { codeFeature } from '../features/code/feature.ts';
import { consoleFeature } from '../features/console/feature.ts';
import { operatorFeature } from '../features/doctor/feature.ts';
import { egressFeature } from '../features/egress/feature.ts';
import { fileTools } from '../features/files/tools/index.ts';
import { historyFeature } from '../features/history/feature.ts';
import { workspaceInfo } from '../features/info/workspace-info.ts';
import { ingressFeature } from '../features/ingress/feature.ts';
import { authFeature } from '../features/members/feature.ts';
import { metricsFeature } from '../features/metrics/feature.ts';
import { notionFeature } from '../features/notion/feature.ts';
import { apiFeature } from '../features/openapi/feature.ts';
import { policyFeature } from '../features/policy/feature.ts';
import { previewsFeature } from '../features/previews/feature.ts';
import { processTools } from '../features/processes/tools/index.ts';
import { searchTools } from '../features/search/tools/index.ts';
import { secretsFeature } from '../features/secrets/feature.ts';
import { taskTools } from '../features/tasks/tools.ts';
import { terminalsFeature } from '../features/terminals/feature.ts';
import { transferFeature } from '../features/transfer/feature.ts';
import { workspacesFeature } from '../features/workspaces/feature.ts';
import type { Feature } from '../kernel/feature.ts';
import type { Core } from './kernel.ts';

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
