import { z } from 'zod';
import { origin, type SettingsOf } from '../../lib/settings/values.ts';
import type { IngressSettings } from '../ingress/public.ts';

/** The first label takes at most 40 characters, which leaves the rest of DNS's 63 for a preview's own name. */
const PATTERN = /^\*[a-z\d-]{0,40}(\.[a-z\d]([a-z\d-]*[a-z\d])?)+$/;

/** Becomes a pattern that starts with `*`. */
const previewDomain = z
  .string()
  .trim()
  .toLowerCase()
  .transform((text) => text.replace(/^https?:\/\/|[./]+$/g, '').replace('<label>', '*'))
  .transform((text) => (text.includes('*') ? text : `*.${text.replace(/^\./, '')}`))
  .refine((pattern) => PATTERN.test(pattern) && !/(-\.|\.\d+$)/.test(pattern), {
    error: 'expected a domain such as previews.example.com, or a pattern such as *-berth.example.com, with no port',
  });

export const previewsVariables = {
  BERTH_PREVIEW_DOMAIN: previewDomain
    .optional()
    .describe(
      'Previews are `<label>.<this>`, or follow a pattern such as `*-berth.example.com`. Unset: `localhost`, while Berth has no public address.',
    ),
  BERTH_PREVIEW_URL: origin
    .optional()
    .describe('Where there is no wildcard: a second hostname that leads to Berth, and serves one app at a time.'),
};

export type PreviewsSettings = IngressSettings & SettingsOf<typeof previewsVariables>;
