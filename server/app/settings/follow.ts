import { unwatchFile, watchFile } from 'node:fs';
import type { Logger } from 'pino';
import { messageOf } from '../../../sandbox-image/protocol/errors.ts';
import type { Events } from '../../kernel/events.ts';
import type { Feature } from '../../kernel/feature.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import { readSettingsFile } from '../../lib/settings/text-file.ts';
import { parseConfig } from './config-file.ts';
import type { AppSettings } from './schema.ts';

/** The file is polled, because change events do not cross every kind of mount. */
const POLL_MS = 1000;
/** An editor may write a file in pieces. */
const SETTLE_MS = 300;

interface Dependencies {
  settings: AppSettings;
  log: Logger;
  events: Events;
  workspaces: Workspaces;
  features: Feature[];
}

/** Applies `templates` and `env` whenever the configuration file changes. Returns the function that stops this. */
export function followConfiguration({ settings, log, events, workspaces, features }: Dependencies): () => void {
  const file = settings.sourceFiles.config;
  let timer: NodeJS.Timeout | undefined;

  function apply(): void {
    const earlier = { templates: settings.templates, env: settings.env };
    try {
      const text = readSettingsFile(file);
      if (text === undefined) throw new Error(`There is no file ${file}.`);
      const { templates, env, ...others } = parseConfig(text, file);
      Object.assign(settings, { templates, env });
      for (const feature of features) feature.checkSettings?.();
      const needRestart = Object.keys(others).filter(
        (name) => JSON.stringify(others[name]) !== JSON.stringify(settings[name as keyof AppSettings]),
      );
      log.info('Applied the templates and env of the changed configuration file');
      if (needRestart.length > 0) log.warn(`The changes to ${needRestart.join(', ')} apply after a restart`);
    } catch (error) {
      Object.assign(settings, earlier);
      log.warn(`The changed configuration file was not applied. ${messageOf(error)}`);
      return;
    }
    events.emit('configuration.changed');
    // A workspace that misses this gets the variables with its next link.
    for (const workspace of workspaces.all()) workspace.reconfigure().catch(() => {});
  }

  function changed(): void {
    clearTimeout(timer);
    timer = setTimeout(apply, SETTLE_MS).unref();
  }

  watchFile(file, { interval: POLL_MS, persistent: false }, ({ mtimeMs }, before) => {
    // A file that was never there is reported once too.
    if (mtimeMs !== 0 || before.mtimeMs !== 0) changed();
  });
  return () => {
    clearTimeout(timer);
    unwatchFile(file);
  };
}
