import { type Html, html } from './page.ts';

export function fieldValues(fields: unknown, name: string): string[] {
  return [(fields as Record<string, unknown> | null)?.[name]].flat().filter((value) => typeof value === 'string');
}

export function field(fields: unknown, name: string): string {
  return fieldValues(fields, name)[0] ?? '';
}

export function problemNotice(problem: string | undefined): Html | undefined {
  return problem ? html`<p class="error" role="alert">${problem}</p>` : undefined;
}
