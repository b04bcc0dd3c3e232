import { z } from 'zod';
import { auditPostgresVariables } from '../audit/postgres/settings.ts';
import { auditVariables } from '../audit/settings.ts';
import { authVariables } from '../auth/settings.ts';
import { browserVariables } from '../browser/settings.ts';
import { codeSections, codeVariables } from '../code/settings.ts';
import { egressVariables } from '../egress/settings.ts';
import { historySections, historyVariables } from '../history/settings.ts';
import { ingressVariables } from '../ingress/settings.ts';
import { metricsVariables } from '../metrics/settings.ts';
import { notionSections, notionVariables } from '../notion/settings.ts';
import { policySections, policyVariables } from '../policy/settings.ts';
import { previewsVariables } from '../previews/settings.ts';
import { transferVariables } from '../transfer/settings.ts';
import { dockerVariables } from '../workspaces/runtimes/docker/settings.ts';
import { workspaceSections, workspaceVariables } from '../workspaces/settings.ts';
import { serverVariables } from './server-variables.ts';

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
