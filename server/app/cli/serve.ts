import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import type { Logger } from 'pino';
import { errnoOf, messageOf } from '../../../sandbox-image/protocol/errors.ts';
import { releaseMemoryAtRest } from '../../../sandbox-image/protocol/memory/resting.ts';
import { createFileLogger, createLogger } from '../../lib/log/logger.ts';
import { isLoopback } from '../../lib/network/hostnames.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import { VERSION } from '../../lib/version.ts';
import { type Instance, openInstance } from '../instance.ts';
import type { Kernel } from '../kernel.ts';
import { followConfiguration } from '../settings/follow.ts';
import { loadSettings } from '../settings/load.ts';
import type { AppSettings } from '../settings/schema.ts';
import { banner } from './banner.ts';

const SHUTDOWN_LIMIT_MS = 8000;

export async function serve(): Promise<void> {
  const settings = loadSettings();
  const logFile = createFileLogger(settings.BERTH_LOG_LEVEL, settings.BERTH_DATA_DIR);
  process.on('uncaughtExceptionMonitor', (error) => logFile.fatal({ err: error }, 'The server crashed'));
  try {
    await runUntilStopped(settings, logFile);
  } catch (error) {
    logFile.fatal(error instanceof OperatorError ? {} : { err: error }, messageOf(error));
    throw error;
  }
  process.exit(0);
}

async function runUntilStopped(settings: AppSettings, logFile: Logger): Promise<void> {
  const log = createLogger(settings.BERTH_LOG_LEVEL, settings.BERTH_DATA_DIR);
  process.on('unhandledRejection', (error) => log.error({ err: error }, 'Background work failed'));
  const instance = await openInstance(settings, log);
  const { kernel, features } = instance;
  refuseExposedWithoutSandbox(kernel);
  for (const feature of features) feature.checkSettings?.();
  await listen(instance);
  const stopRequested = Promise.race([once(process, 'SIGTERM'), once(process, 'SIGINT')]);
  for (const feature of features) await feature.start?.();
  const stopFollowing = followConfiguration({ ...kernel, features });
  logFile.info({ version: VERSION, url: kernel.addresses.publicUrl }, 'Started');
  // Made only now, so that a start that fails cannot use up its one showing.
  console.log(banner(instance, kernel.tokens.createFirst()));

  releaseMemoryAtRest();
  await stopRequested;
  stopFollowing();
  setTimeout(() => process.exit(1), SHUTDOWN_LIMIT_MS).unref();
  const leftRunning = await instance.close();
  if (leftRunning.length > 0)
    console.log(`Processes go on running in: ${leftRunning.join(', ')}. Berth finds them again at its next start.`);
  logFile.info({ leftRunning }, 'Stopped');
}

function refuseExposedWithoutSandbox({ settings, workspaces, addresses }: Kernel): void {
  if (workspaces.runtime.description.isolation !== 'none' || settings.BERTH_ALLOW_UNSANDBOXED) return;
  const hostnames = [settings.BERTH_HOST, new URL(addresses.publicUrl).hostname, ...settings.BERTH_ALLOWED_HOSTS];
  if (hostnames.every(isLoopback)) return;
  throw new OperatorError(
    'Without bubblewrap, workspaces have no sandbox, so Berth refuses a public URL or a non-loopback address. Install bubblewrap, use Docker, or accept the risk with BERTH_ALLOW_UNSANDBOXED=true.',
  );
}

async function listen({ app, kernel: { settings, addresses } }: Instance): Promise<void> {
  const { BERTH_HOST: host, BERTH_PORT: port } = settings;
  try {
    await app.listen({ host, port });
  } catch (error) {
    if (errnoOf(error) === 'EADDRINUSE')
      throw new OperatorError(`Port ${port} is taken. Stop what uses it, or set BERTH_PORT to another.`);
    throw new OperatorError(`Cannot listen on ${host}:${port} (${messageOf(error)}). Check BERTH_HOST and BERTH_PORT.`);
  }
  addresses.port = (app.server.address() as AddressInfo).port;
  addresses.isListening = true;
}
