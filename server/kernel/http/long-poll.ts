import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { wholeNumber } from '../../lib/settings/values.ts';
import type { Events } from '../events.ts';

/** Under the 30 s at which the strictest proxies give up on a silent request. */
const LONGEST_POLL_MS = 25_000;

export const pollInput = {
  cursor: wholeNumber(0).optional().describe('From the last reply. With it, the request waits for a change.'),
  wait_ms: wholeNumber(0, LONGEST_POLL_MS).default(LONGEST_POLL_MS),
};
export const pollOutput = { cursor: z.number() };

interface Dependencies {
  events: Events;
}

/** A counter that can be long-polled, which works through tunnels that buffer event streams. */
export class Changes {
  /** Starts from the clock, so that a cursor from before a restart is simply an old one. */
  cursor = Date.now() * 1000;
  private readonly waiters = new Set<() => void>();

  advance(): number {
    this.cursor++;
    for (const wake of this.waiters) wake();
    return this.cursor;
  }

  /**
   * Waits for a change. Returns false if anyone's access changed meanwhile: the reply must then be empty, and the next
   * request is checked again.
   */
  wait(
    { events }: Dependencies,
    { raw: { socket } }: FastifyRequest,
    { cursor, wait_ms }: { cursor?: number; wait_ms: number },
  ): Promise<boolean> {
    if (cursor !== this.cursor) return Promise.resolve(true);
    return new Promise((resolve) => {
      const end = (mayRead: boolean): void => {
        clearTimeout(timer);
        this.waiters.delete(wake);
        events.off('access.changed', abandon);
        socket.off('close', abandon);
        resolve(mayRead);
      };
      const wake = (): void => end(true);
      const abandon = (): void => end(false);
      const timer = setTimeout(wake, wait_ms);
      this.waiters.add(wake);
      events.once('access.changed', abandon);
      socket.once('close', abandon);
    });
  }
}
