import { BerthError, messageOf } from '../../protocol/errors.ts';

/** Tests relative paths against a glob. One without a slash matches a name at any depth, unless it is `anchored`. */
export async function globMatcher(glob: string, anchored = glob.includes('/')): Promise<(path: string) => boolean> {
  const { default: picomatch } = await import('picomatch');
  // Parentheses are common in folder names, and the library would take them for a group.
  const literal = glob.replace(/\\.|[()|]/g, (found) => (found.length > 1 ? found : `\\${found}`));
  try {
    const pattern = picomatch.makeRe(literal, {
      dot: true,
      noextglob: true,
      nonegate: true,
      strictBrackets: true,
      posix: true,
      flags: 's',
    });
    return (path) => pattern.test(anchored ? path : path.slice(path.lastIndexOf('/') + 1));
  } catch (error) {
    throw new BerthError('E_INVALID_ARGUMENT', `"${glob}" is not a valid glob. ${messageOf(error)}`);
  }
}
