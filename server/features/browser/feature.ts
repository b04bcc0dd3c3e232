import type { Core } from '../../app/kernel.ts';
import type { Feature } from '../../kernel/feature.ts';
import { browserEval, browserInteract, browserUpload } from './tools/acting.ts';
import { browserConsole, browserNetwork, browserScreenshot, browserSnapshot } from './tools/looking.ts';
import { browserClose, browserOpen, browserStatus, captureScreenshot } from './tools/sessions.ts';

export function browserFeature({ settings }: Core): Feature {
  return {
    tools: [
      captureScreenshot(settings),
      browserOpen(settings),
      browserSnapshot,
      browserInteract,
      browserConsole,
      browserNetwork,
      browserScreenshot,
      browserEval,
      browserUpload,
      browserStatus(settings),
      browserClose,
    ],
  };
}
