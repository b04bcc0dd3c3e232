import { randomBytes } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import type { BrowserContext, Dialog, Page } from 'playwright-core';
import { BerthError } from '../../../protocol/errors.ts';
import { clip, Recorder } from './recorder.ts';

const TURN_TIMEOUT_MS = 44_000;
const MOST_NOTES = 8;

/** One profile with its tabs, of which the newest is the one in use. */
export class Session {
  readonly id = `b_${randomBytes(5).toString('hex')}`;
  readonly recorder: Recorder;
  idleTimer: NodeJS.Timeout | undefined;
  /** A question that the page waits on. Nothing in the page runs until it is answered. */
  dialog: Dialog | undefined;
  dismissesDialogs = false;
  private readonly dialogs = new EventEmitter<{ opened: [] }>();
  private notes: string[] = [];
  private queue: Promise<unknown> = Promise.resolve();
  private turns = 0;

  constructor(
    readonly owner: string,
    readonly context: BrowserContext,
  ) {
    this.recorder = new Recorder(context);
    context.on('dialog', (dialog) => this.meet(dialog));
    context.on('page', (page) => {
      if (context.pages().length > 1)
        this.note('A new tab opened, and is now in use. back returns to the previous one.');
      page.on('download', (download) => this.note(`The page offered a download, not saved: ${download.url()}`));
    });
  }

  get page(): Page {
    const page = this.context.pages().at(-1);
    if (!page) throw new BerthError('E_NOT_FOUND', 'The page closed itself. browser_open starts a new session.');
    return page;
  }

  get url(): string {
    return clip(this.context.pages().at(-1)?.url() ?? '', 1000);
  }

  get isBusy(): boolean {
    return this.turns > 0;
  }

  /** Shown with the next view. */
  note(text: string): void {
    if (this.notes.length < MOST_NOTES) this.notes.push(clip(text, 300));
  }

  takeNotes(): string[] {
    return this.notes.splice(0);
  }

  /** One step at a time, and none for ever: a script in a loop leaves Playwright waiting. */
  inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    this.turns++;
    const turn = this.queue.then(() => withinTime(work()));
    this.queue = turn
      .catch(() => {})
      .then(() => {
        this.turns--;
        this.idleTimer?.refresh();
      });
    return turn;
  }

  /** Does something to the page, and lets the requests that follow from it finish. */
  async act(action: () => Promise<unknown>): Promise<void> {
    const since = Date.now();
    await this.unlessAsked(() => action().then(() => this.recorder.settle(since)));
  }

  /** Gives up, with undefined, if the page asks a question meanwhile. */
  async unlessAsked<Result>(work: () => Promise<Result>): Promise<Result | undefined> {
    if (this.dialog) throw new BerthError('E_CONFLICT', this.question);
    const done = new AbortController();
    const asked = once(this.dialogs, 'opened', { signal: done.signal }).then(() => undefined);
    return Promise.race([asked, work()]).finally(() => done.abort());
  }

  get question(): string {
    const asked = JSON.stringify(clip(this.dialog?.message() ?? '', 300));
    return `The page waits on a ${this.dialog?.type()} dialog: ${asked}. browser_interact with action dialog answers it.`;
  }

  private meet(dialog: Dialog): void {
    const type = dialog.type();
    const isQuestion = type === 'confirm' || type === 'prompt';
    if (isQuestion && !this.dismissesDialogs && !this.dialog) {
      this.dialog = dialog;
      this.dialogs.emit('opened');
      return;
    }
    if (type === 'alert') this.note(`The page showed an alert: ${JSON.stringify(dialog.message())}`);
    (isQuestion ? dialog.dismiss() : dialog.accept()).catch(() => {});
  }
}

function withinTime<Result>(work: Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    const message = `The page did not respond within ${TURN_TIMEOUT_MS / 1000} s. If a script hangs it, browser_close ends the session.`;
    const timer = setTimeout(() => reject(new BerthError('E_TIMEOUT', message)), TURN_TIMEOUT_MS);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
