import type { Script } from './script.ts';

/** A notebook's shell line or magic, such as `!cat .env` or `files = !ls`. */
const SHELL_LINE = /^(?:\w+ ?= ?)?[!%]/;

/**
 * Reads code that is no shell script as an unparsable command is read: any word may be a program, and any later one its
 * argument. Quoted text and the words of shell lines count as paths that it changes.
 */
export function readCode(source: string, programs: string[]): Script {
  const words = source.split(/\\[nt]|[\s;&|()<>`$'"\\,+![\]{}]+/).filter(Boolean);
  const isShellCell = source.trimStart().startsWith('%%');
  const paths = source.split('\n').flatMap((line) => {
    const isShell = isShellCell || SHELL_LINE.test(line.trimStart());
    const texts = isShell ? [line] : Array.from(line.matchAll(/"([^"]*)"|'([^']*)'/g), (match) => match[1] ?? match[2]);
    return texts.flatMap((text = '') => [text, ...text.split(/[\s;&|()<>'"]+/)]);
  });
  const invocations = [{ words: [...programs, ...words], wraps: true }];
  return { invocations, reads: [], writes: paths.filter(Boolean), isPlain: false };
}
