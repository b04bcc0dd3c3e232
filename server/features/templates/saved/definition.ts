import { z } from 'zod';
import { portNumber } from '../../../../sandbox-image/protocol/ports.ts';
import { MAX_SERVICES } from '../../../../sandbox-image/protocol/services.ts';
import { configuredMember, lifetime, MOST_IN_POOL, NETWORK_MODES } from '../../../kernel/settings/workspaces.ts';
import { gitUrl, parseGitUrl } from '../../../lib/git-url.ts';
import { serviceName } from '../../processes/public.ts';

const MOST_NAMES = 200;

/** A script that was saved on Windows would else fail at its first line's end. */
const script = z
  .string()
  .max(20_000)
  .refine((text) => !text.includes('\0'), { error: 'expected text' })
  .overwrite((text) => text.replace(/\r\n?/g, '\n').trim());

const variables = z
  .record(z.string().regex(/^[A-Za-z_]\w{0,199}$/), z.string().regex(/^[^\0]{0,4000}$/))
  .refine((env) => Object.keys(env).length <= MOST_NAMES, { error: `expected at most ${MOST_NAMES} variables` });

const service = z.strictObject({
  command: script.min(1),
  cwd: z.string().max(4096).optional(),
  env: variables.optional(),
  wait_for: z.string().max(1000).optional(),
  wait_for_port: portNumber.optional(),
});

const services = z
  .record(serviceName, service)
  .refine((all) => Object.keys(all).length <= MAX_SERVICES, { error: `expected at most ${MAX_SERVICES} services` });

/** What an owner may set in a template. Limits, private hosts, `full_access` and policy are the configuration's alone. */
export const definitionFields = {
  description: z.string().trim().max(200).optional(),
  git_url: gitUrl
    .trim()
    .refine((text) => !parseGitUrl(text)?.login, { error: 'expected no login in it: name a git connection instead' })
    .optional(),
  git_connection: z.string().trim().toLowerCase().max(200).optional().describe('One of your own, as `you/name`.'),
  setup: script.optional(),
  setup_timeout_minutes: z
    .number()
    .min(0.01)
    .max(24 * 60)
    .optional(),
  services: services.optional(),
  devcontainer: z.boolean().optional(),
  prebuild: z.boolean().optional(),
  pool: z.int().min(0).max(MOST_IN_POOL).optional(),
  image: z.string().trim().max(300).optional(),
  network: z.enum(NETWORK_MODES).optional(),
  root: z.boolean().optional(),
  env: variables.optional(),
  secrets: z.array(z.string().trim().min(1).max(200)).max(MOST_NAMES).optional(),
  members: z.array(configuredMember).max(1000).optional().describe('Absent: every member.'),
  ttl_minutes: lifetime.optional(),
};

export const definition = z.object(definitionFields);
export type Definition = z.output<typeof definition>;
