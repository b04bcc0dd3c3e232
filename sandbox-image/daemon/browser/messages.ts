import type { browserOperations } from '../../protocol/browser.ts';
import { BerthError, type ErrorCode } from '../../protocol/errors.ts';
import type { InputOf, OutputOf } from '../../protocol/operation.ts';

type Operations = typeof browserOperations;
type Input<Name extends keyof Operations> = InputOf<Operations[Name]>;
type Output<Name extends keyof Operations> = OutputOf<Operations[Name]>;

export interface Opening extends Input<'browser.open'> {
  chromium: string;
  /** The workspace's way out, if it has to use one. */
  proxy: string | undefined;
  /** Names the key with which the server answers for brokered hosts. */
  brokerKeyHash: string | undefined;
}

export interface Picture {
  pngs: Buffer[];
  note?: string;
}

/** What the daemon asks of the process that drives Chromium. */
export interface DriverCalls {
  open(input: Opening): Promise<Output<'browser.open'>>;
  capture(input: Opening): Promise<{ png: Buffer; consoleErrors: string[] }>;
  snapshot(input: Input<'browser.snapshot'>): Promise<Output<'browser.snapshot'>>;
  interact(input: Input<'browser.interact'>): Promise<Output<'browser.interact'>>;
  upload(input: Input<'browser.upload'>): Promise<Output<'browser.upload'>>;
  console(input: Input<'browser.console'>): Promise<Output<'browser.console'>>;
  network(input: Input<'browser.network'>): Promise<Output<'browser.network'>>;
  screenshot(input: Input<'browser.screenshot'>): Promise<Picture>;
  evaluate(input: Input<'browser.eval'>): Promise<Output<'browser.eval'>>;
  list(input: { owner: string }): Promise<Output<'browser.status'>['sessions']>;
  close(input: Input<'browser.close'>): Promise<Output<'browser.close'>>;
}

export interface DriverRequest {
  id: number;
  name: keyof DriverCalls;
  input: unknown;
}

export type DriverMessage = { id: number; output?: unknown; error?: { code: ErrorCode; message: string } } | 'idle';

export function noSession(sessionId: string): BerthError {
  return new BerthError(
    'E_NOT_FOUND',
    `You have no browser session ${sessionId.slice(0, 60)} in this workspace. Unused sessions close by themselves; browser_open starts a new one.`,
  );
}
