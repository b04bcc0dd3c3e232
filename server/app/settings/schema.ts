import { z } from 'zod';
import { auditVariables } from '../../features/audit/settings.ts';
import { auditPostgresVariables } from '../../features/audit-postgres/settings.ts';
import { browserVariables } from '../../features/browser/settings.ts';
import { codeSections, codeVariables } from '../../features/code/settings.ts';
import { egressVariables } from '../../features/egress/settings.ts';
import { historySections, historyVariables } from '../../features/history/settings.ts';
import { ingressVariables } from '../../features/ingress/settings.ts';
import { authVariables } from '../../features/members/settings.ts';
import { metricsVariables } from '../../features/metrics/settings.ts';
import { notionSections, notionVariables } from '../../features/notion/settings.ts';
import { policySections, policyVariables } from '../../features/policy/settings.ts';
import { previewsVariables } from '../../features/previews/settings.ts';
import { transferVariables } from '../../features/transfer/settings.ts';
import { serverVariables } from '../../kernel/settings/server.ts';
import { workspaceSections, workspaceVariables } from '../../kernel/settings/workspaces.ts';
import { dockerVariables } from '../../runtimes/docker/settings.ts';

/** Environment variables, also read from `.env`. */
export const variablesSchema = z.strictObject({
  ...serverVariables,
  ...ingressVariables,
  ...dockerVariables,
  ...workspaceVariables,
  ...egressVariables,
  ...authVariables,
  ...policyVariables,
  ...previewsVariables,
  ...browserVariables,
  ...historyVariables,
  ...transferVariables,
  ...codeVariables,
  ...notionVariables,
  ...auditVariables,
  ...auditPostgresVariables,
  ...metricsVariables,
});

/** The sections of the configuration file. */
export const sectionsSchema = z.strictObject({
  ...workspaceSections,
  ...policySections,
  ...historySections,
  ...codeSections,
  ...notionSections,
});

/** Settings go by the names that the operator types: variables in upper case, sections in lower case. */
export type Settings = z.output<typeof variablesSchema> &
  z.output<typeof sectionsSchema> & {
    /** Where `.env` and the configuration file are or would be. No workspace may hold either. */
    sourceFiles: { env: string; config: string };
  };
