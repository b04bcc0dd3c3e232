import { z } from 'zod';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { MAX_PATH_BYTES } from '../../../sandbox-image/protocol/limits.ts';
import { DAY_MS } from '../../lib/time.ts';

const LONGEST_COMMAND = 16_000;
const NAME = /^[a-z\d][\w.-]{0,59}$/;

export const jobName = z.string().trim().toLowerCase().max(200);

/** Models and forms often send an empty string for what they mean to leave out. */
const optionalText = z
  .string()
  .max(MAX_PATH_BYTES)
  .transform((text) => text.trim() || undefined)
  .optional();

/** What the tool and the API both take. */
export const definitionShape = {
  name: jobName,
  command: z
    .string()
    .min(1)
    .max(LONGEST_COMMAND, `a job's command may have ${LONGEST_COMMAND} characters. Put a longer one in a script`),
  cwd: optionalText,
  cron: optionalText,
  timezone: optionalText,
  trigger: z.boolean().optional(),
  publish: optionalText,
  page: optionalText,
  connection: optionalText,
  timeout_ms: z.number().min(1).max(DAY_MS).optional(),
};
export type Definition = z.output<z.ZodObject<typeof definitionShape>>;

export function checkDefinition({ name, command, cron, timezone, publish, page }: Definition): void {
  const problem = [
    !NAME.test(name) && 'A job\'s name has up to 60 letters, digits, "-", "_" and ".", such as nightly-report.',
    !command.trim() && 'The command is empty.',
    command.includes('\0') && 'The command holds a NUL character. Remove it.',
    timezone && !cron && 'A time zone belongs to a schedule. Give cron too, or leave timezone out.',
    !publish !== !page &&
      'publish (the file) and page (where in Notion it goes) belong together. Give both or neither.',
  ].find(Boolean);
  if (problem) throw new BerthError('E_INVALID_ARGUMENT', problem);
}
