import { inspect } from 'node:util';
import { Script } from 'node:vm';
import { BerthError } from '../../../protocol/errors.ts';
import { fittingHead } from '../../result-budget.ts';
import { firstLine } from './explain.ts';
import type { Session } from './session.ts';

/** Only parses: nothing runs outside the page. */
function parses(source: string): boolean {
  try {
    return Boolean(new Script(source));
  } catch {
    return false;
  }
}

/** Models write an expression, a function, plain statements, or a function's body with `return` or `await`. */
function runnable(script: string): string {
  const expression = script.trimEnd().replace(/;$/, '');
  const asExpression = `(async () => { const $value = await (${expression}\n); return typeof $value === 'function' ? $value() : $value; })()`;
  return [asExpression, script].find(parses) ?? `(async () => { ${script}\n})()`;
}

function toJson(value: unknown): string {
  try {
    return JSON.stringify(value instanceof Error ? String(value) : value) ?? 'undefined';
  } catch {
    return JSON.stringify(inspect(value));
  }
}

export async function evaluate(
  session: Session,
  script: string,
): Promise<{ json: string; truncated: boolean; note?: string }> {
  const value = await session.unlessAsked(() =>
    session.page.evaluate(runnable(script)).catch((error) => {
      throw new BerthError('E_INVALID_ARGUMENT', `The script failed: ${firstLine(error)}`);
    }),
  );
  const whole = toJson(value);
  const json = fittingHead(whole);
  const truncated = json.length < whole.length;
  const cut = truncated ? `Truncated from ${whole.length} characters. A script can return a part.` : undefined;
  return { json, truncated, note: session.dialog ? session.question : cut };
}
