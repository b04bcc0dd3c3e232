import { z } from 'zod';
import type { Settings } from '../../kernel/settings/settings.ts';
import { type SettingsOf, wholeNumber } from '../../lib/settings/values.ts';

const delegate = z.strictObject({
  command: z.string().trim().min(1).describe('Runs with the prompt on its input and in `$DELEGATE_PROMPT`.'),
  continue_command: z
    .string()
    .trim()
    .min(1)
    .optional()
    .describe('Runs for `continue_task_id`, with the same `$DELEGATE_SESSION` as the earlier task.'),
  timeout_minutes: wholeNumber(1, 24 * 60)
    .default(60)
    .describe('How long it may run.'),
});

export type DelegateCommand = z.output<typeof delegate>;

export const delegateSections = {
  delegate: delegate.optional().describe('The agent command behind `delegate_task`.'),
};

export type DelegateSettings = Settings & SettingsOf<typeof delegateSections>;
