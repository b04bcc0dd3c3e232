import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openInstance } from '../../server/app/instance.ts';
import { settingsIn } from '../../server/app/settings/schema.ts';
import { createLogger } from '../../server/lib/log/logger.ts';

/** Every route and tool that a server with these variables has, read from its router and its catalog. */
export async function declaredSurface(variables: object = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'berth-test-'));
  const settings = settingsIn(folder, variables);
  const { app, kernel, close } = await openInstance(settings, createLogger('error'));
  await close();
  rmSync(folder, { recursive: true });
  const routes = app.declaredRoutes.flatMap(({ method, url, config }) =>
    [method].flat().map((each) => ({ method: each, url, name: `${each} ${url}`, access: config!.access! })),
  );
  return { routes, tools: kernel.catalog.entries };
}
