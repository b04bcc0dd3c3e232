import { activityManifest } from '../features/activity/manifest.ts';
import { auditManifest } from '../features/audit/manifest.ts';
import { auditPostgresManifest } from '../features/audit-postgres/manifest.ts';
import { brokerManifest } from '../features/broker/manifest.ts';
import { browserManifest } from '../features/browser/manifest.ts';
import { codeManifest } from '../features/code/manifest.ts';
import { compactManifest } from '../features/compact/manifest.ts';
import { connectManifest } from '../features/connect/manifest.ts';
import { consoleManifest } from '../features/console/manifest.ts';
import { delegateManifest } from '../features/delegate/manifest.ts';
import { devcontainerManifest } from '../features/devcontainer/manifest.ts';
import { doctorManifest } from '../features/doctor/manifest.ts';
import { egressManifest } from '../features/egress/manifest.ts';
import { filesManifest } from '../features/files/manifest.ts';
import { gitManifest } from '../features/git/manifest.ts';
import { handoverManifest } from '../features/handover/manifest.ts';
import { historyManifest } from '../features/history/manifest.ts';
import { infoManifest } from '../features/info/manifest.ts';
import { ingressManifest } from '../features/ingress/manifest.ts';
import { initManifest } from '../features/init/manifest.ts';
import { jobsManifest } from '../features/jobs/manifest.ts';
import { loginsManifest } from '../features/logins/manifest.ts';
import { logsManifest } from '../features/logs/manifest.ts';
import { maintenanceManifest } from '../features/maintenance/manifest.ts';
import { membersManifest } from '../features/members/manifest.ts';
import { metricsManifest } from '../features/metrics/manifest.ts';
import { noticesManifest } from '../features/notices/manifest.ts';
import { notionManifest } from '../features/notion/manifest.ts';
import { oauthManifest } from '../features/oauth/manifest.ts';
import { openapiManifest } from '../features/openapi/manifest.ts';
import { policyManifest } from '../features/policy/manifest.ts';
import { previewsManifest } from '../features/previews/manifest.ts';
import { processesManifest } from '../features/processes/manifest.ts';
import { pythonManifest } from '../features/python/manifest.ts';
import { remoteManifest } from '../features/remote/manifest.ts';
import { searchManifest } from '../features/search/manifest.ts';
import { secretsManifest } from '../features/secrets/manifest.ts';
import { systemPackagesManifest } from '../features/system-packages/manifest.ts';
import { tasksManifest } from '../features/tasks/manifest.ts';
import { templatesManifest } from '../features/templates/manifest.ts';
import { terminalsManifest } from '../features/terminals/manifest.ts';
import { tokensManifest } from '../features/tokens/manifest.ts';
import { transferManifest } from '../features/transfer/manifest.ts';
import { workspacesManifest } from '../features/workspaces/manifest.ts';
import type { FeatureManifest } from '../kernel/feature.ts';
import { kernelMigrations, type Migration } from '../kernel/store/migrations.ts';

/**
 * Every feature. Tools, commands and settings are listed in this order, and a feature comes after those whose services
 * it takes. The order of the steps around a call does not depend on it.
 */
export const FEATURES = [
  initManifest,
  doctorManifest,
  logsManifest,
  maintenanceManifest,
  infoManifest,
  handoverManifest,
  filesManifest,
  searchManifest,
  processesManifest,
  tasksManifest,
  ingressManifest,
  membersManifest,
  tokensManifest,
  loginsManifest,
  oauthManifest,
  connectManifest,
  consoleManifest,
  policyManifest,
  activityManifest,
  delegateManifest,
  compactManifest,
  workspacesManifest,
  historyManifest,
  egressManifest,
  brokerManifest,
  secretsManifest,
  systemPackagesManifest,
  devcontainerManifest,
  previewsManifest,
  browserManifest,
  transferManifest,
  terminalsManifest,
  remoteManifest,
  codeManifest,
  pythonManifest,
  gitManifest,
  templatesManifest,
  notionManifest,
  noticesManifest,
  jobsManifest,
  auditManifest,
  auditPostgresManifest,
  metricsManifest,
  openapiManifest,
] as const;

/** The same without their exact types. */
export const MANIFESTS: FeatureManifest[] = [...FEATURES];

export const MIGRATIONS: Migration[] = [...kernelMigrations, ...MANIFESTS.flatMap(({ migrations = [] }) => migrations)];
