import type { DriverCalls, DriverMessage, DriverRequest } from '../messages.ts';
import { interact, upload } from './actions.ts';
import { evaluate } from './evaluate.ts';
import { explainBrowserError } from './explain.ts';
import { navigate } from './navigation.ts';
import { takePicture } from './pictures.ts';
import { Sessions } from './sessions.ts';
import { viewOf } from './view.ts';

/** Spares a run of single screenshots a start of Chromium each. */
const LINGER_MS = 10_000;

const tell = (message: DriverMessage): void => void (process.connected && process.send?.(message));
const sessions = new Sessions();

const calls: DriverCalls = {
  open: (input) =>
    sessions.open(input, async (session) => {
      await session.act(() => navigate(session, input.url));
      return viewOf(session);
    }),
  capture: (input) =>
    sessions.open(input, async (session) => {
      session.dismissesDialogs = true;
      await session.act(() => navigate(session, input.url));
      const { pngs } = await takePicture(session, false);
      await sessions.close(session);
      return { png: pngs[0] as Buffer, consoleErrors: session.recorder.takeNewErrors() };
    }),
  snapshot: (input) => sessions.use(input, (session) => viewOf(session, input.offset)),
  interact: (input) => sessions.use(input, (session) => interact(session, input).then(() => viewOf(session))),
  upload: (input) => sessions.use(input, (session) => upload(session, input).then(() => viewOf(session))),
  console: async (input) => sessions.find(input).recorder.console.read(input.cursor, input.limit),
  network: async (input) => sessions.find(input).recorder.network.read(input.cursor, input.limit),
  screenshot: (input) => sessions.use(input, (session) => takePicture(session, input.fullPage)),
  evaluate: (input) => sessions.use(input, (session) => evaluate(session, input.script)),
  list: async ({ owner }) => sessions.of(owner).map(({ id, url }) => ({ sessionId: id, url })),
  close: async (input) => {
    await sessions.close(sessions.find(input));
    return { sessionId: input.sessionId };
  },
};

process.on('message', ({ id, name, input }: DriverRequest) => {
  calls[name](input as never).then(
    (output) => tell({ id, output }),
    (thrown) => {
      const { code, message } = explainBrowserError(thrown);
      tell({ id, error: { code, message } });
    },
  );
});

// The daemon decides, since only it knows whether a request is on its way.
setInterval(() => sessions.emptyForMs >= LINGER_MS && tell('idle'), 1000);
// Playwright ends Chromium and removes its profile on exit.
process.on('disconnect', () => process.exit(0));
