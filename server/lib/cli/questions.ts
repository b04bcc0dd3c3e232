import { createInterface } from 'node:readline';

/** Gives the trimmed answer, or undefined once the input has ended. */
export type Ask = (prompt: string) => Promise<string | undefined>;

/** Lines are queued, so that answers piped in all at once are not lost between two questions. */
export async function withQuestions<Result>(use: (ask: Ask) => Promise<Result>): Promise<Result> {
  const terminal = createInterface({ input: process.stdin, terminal: false });
  const lines = terminal[Symbol.asyncIterator]();
  try {
    return await use(async (prompt) => {
      process.stderr.write(prompt);
      const { value } = await lines.next();
      if (!process.stdin.isTTY) process.stderr.write('\n');
      return value?.trim();
    });
  } finally {
    terminal.close();
  }
}
