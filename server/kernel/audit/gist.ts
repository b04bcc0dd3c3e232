/** The argument that says most about a call, in order of preference. */
const TELLING = ['command', 'pattern', 'query', 'url', 'path', 'label', 'name', 'title', 'prompt'];
const LONGEST_GIST = 300;

/** A call's input in one line, for a row of a list. */
export function gistOf(input: Record<string, unknown>): string {
  const telling = TELLING.map((name) => input[name]).find((value) => typeof value === 'string');
  const plain = Object.entries(input).filter(([name, value]) => name !== 'workspace' && typeof value !== 'object');
  return (telling ?? plain.map(([name, value]) => `${name}=${value}`).join(' ')).slice(0, LONGEST_GIST);
}
