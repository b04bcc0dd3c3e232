import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';
import { browserEval, browserInteract, browserUpload } from '../tools/browser/acting.ts';
import { browserConsole, browserNetwork, browserScreenshot, browserSnapshot } from '../tools/browser/looking.ts';
import { browserClose, browserOpen, browserStatus, captureScreenshot } from '../tools/browser/sessions.ts';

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
