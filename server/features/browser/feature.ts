import { defineFeature } from '../../kernel/feature.ts';
import type { BrowserSettings } from './settings.ts';
import { browserEval, browserInteract, browserUpload } from './tools/acting.ts';
import { browserConsole, browserNetwork, browserScreenshot, browserSnapshot } from './tools/looking.ts';
import { browserClose, browserOpen, browserStatus, captureScreenshot } from './tools/sessions.ts';

interface Dependencies {
  settings: BrowserSettings;
}

export const browserFeature = defineFeature(({ settings }: Dependencies) => {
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
});
