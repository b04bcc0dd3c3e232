import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { browserOperations } from '../../protocol/browser.ts';
import { BerthError } from '../../protocol/errors.ts';
import type { ScaledImage } from '../../protocol/files.ts';
import type { InputOf } from '../../protocol/operation.ts';
import type { DaemonContext } from '../context.ts';
import { withRegularFile } from '../files/regular-file.ts';
import type { Handlers } from '../handlers.ts';
import { scaleImage } from '../images/scale.ts';
import { requireListener } from '../ports/handlers.ts';
import type { ProcessTable } from '../processes/table.ts';
import { DriverProcess } from './driver-process.ts';
import { findChromium, noChromium } from './find-chromium.ts';
import { noSession, type Opening } from './messages.ts';

const SCREENSHOTS = '.screenshots';

export function browserHandlers(
  { paths, environment, writer, bundleDir }: DaemonContext,
  { listeners }: ProcessTable,
): Handlers<typeof browserOperations> {
  const driver = new DriverProcess(bundleDir);
  const scale = (png: Buffer): Promise<ScaledImage> => scaleImage(png, { bundleDir, name: 'The screenshot' });

  async function opening(input: InputOf<(typeof browserOperations)['browser.open']>): Promise<Opening> {
    if (input.port) requireListener(listeners, input.port);
    const env = await environment.variables();
    const chromium = await findChromium(input.chromium, env);
    if (!chromium) throw noChromium(input.chromium);
    return { ...input, chromium, proxy: env.HTTPS_PROXY, brokerKeyHash: env.BERTH_BROKER_KEY_HASH };
  }

  /** Starts nothing for a session that cannot exist. */
  function holding({ sessionId }: { sessionId: string }): DriverProcess {
    if (!driver.isRunning) throw noSession(sessionId);
    return driver;
  }

  return {
    'browser.open': async (input) => driver.call('open', await opening(input)),
    'browser.capture': async ({ outputPath, ...input }) => {
      if (outputPath && !/\.png$/i.test(outputPath)) {
        throw new BerthError('E_INVALID_ARGUMENT', 'A screenshot is a PNG, so output_path has to end in .png.');
      }
      const time = new Date().toISOString().replace(/[-:.]/g, '');
      const path = paths.resolve(outputPath ?? `${SCREENSHOTS}/${input.port}-${time}.png`);
      const { png, consoleErrors } = await driver.call('capture', await opening(input));
      if (!outputPath && !existsSync(dirname(path))) {
        await writer.write(join(dirname(path), '.gitignore'), Buffer.from('*\n'));
      }
      await writer.write(path, png);
      return { path: paths.display(path), image: await scale(png), consoleErrors };
    },
    'browser.snapshot': (input) => holding(input).call('snapshot', input),
    'browser.interact': (input) => holding(input).call('interact', input),
    'browser.upload': (input) => {
      const path = paths.resolve(input.path);
      return withRegularFile(path, paths.display(path), () => holding(input).call('upload', { ...input, path }));
    },
    'browser.console': (input) => holding(input).call('console', input),
    'browser.network': (input) => holding(input).call('network', input),
    'browser.screenshot': async (input) => {
      const { pngs, note } = await holding(input).call('screenshot', input);
      return { images: await Promise.all(pngs.map(scale)), note };
    },
    'browser.eval': (input) => holding(input).call('evaluate', input),
    'browser.status': async ({ owner, chromium }) => ({
      available: (await findChromium(chromium, await environment.variables())) !== undefined,
      running: driver.isRunning,
      sessions: driver.isRunning ? await driver.call('list', { owner }) : [],
    }),
    'browser.close': (input) => holding(input).call('close', input),
  };
}
