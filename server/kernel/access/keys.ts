import { newSecret } from '../../lib/ids.ts';

/** Also matches a key whose end was cut off, while the rest could still be guessed. The capital rules out most names. */
const KEY = /link_(?=[\w-]{0,42}[A-Z])[\w-]{32,43}/g;

/**
 * The secret part of a URL that works for whoever has it. Every key has one shape, so that it is found wherever an
 * agent repeats it: in a command, in output or in a file.
 */
export function newKey(): string {
  return newSecret('link');
}

/** It can be given JSON, which stays valid. */
export function hideKeys(text: string): string {
  return text.replace(KEY, '[hidden]');
}

export function withoutKeys<Value extends object>(value: Value): Value {
  const json = JSON.stringify(value);
  const hidden = hideKeys(json);
  return hidden === json ? value : JSON.parse(hidden);
}
