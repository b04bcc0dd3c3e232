/** Compares two JSON Schemas, of a release and of today. Each function gives the places at which a program would break. */

const choicesOf = (schema: any): any[] =>
  (schema.anyOf ?? schema.oneOf)?.flatMap(choicesOf) ??
  (Array.isArray(schema.type) ? schema.type.map((type: string) => ({ ...schema, type })) : [schema]);

const valuesOf = (schema: any): unknown[] | undefined =>
  schema.enum ?? ('const' in schema ? [schema.const] : undefined);

/** The problems of whichever choice of `today` fits each choice of `released` best. */
function compare(released: any, today: any, at: string, problemsOf: (released: any, today: any) => string[]) {
  if (!today) return [`${at} is gone`];
  return choicesOf(released).flatMap((before) => {
    const fits = choicesOf(today)
      .filter(({ type }) => !type || type === before.type || (type === 'number' && before.type === 'integer'))
      .map((now) => problemsOf(before, now));
    return fits.toSorted((a, b) => a.length - b.length)[0] ?? [`${at} is no longer of type ${before.type}`];
  });
}

function inner(before: any, now: any, at: string, check: (released: any, today: any, at: string) => string[]) {
  const properties = Object.entries(before.properties ?? {});
  return [
    ...properties.flatMap(([name, schema]) => check(schema, now.properties?.[name], `${at}.${name}`)),
    ...(before.items && now.items ? check(before.items, now.items, `${at}[]`) : []),
  ];
}

/** Whatever was accepted has to be accepted still. */
export function inputBreaks(released: any, today: any, at: string): string[] {
  return compare(released, today, at, (before, now) => {
    const allowed = valuesOf(now);
    const lost = allowed ? (valuesOf(before) ?? ['any value']).filter((value) => !allowed.includes(value)) : [];
    const required = (now.required ?? []).filter((name: string) => !before.required?.includes(name));
    const tighter = [
      ...['maximum', 'maxLength', 'maxItems'].filter((limit) => now[limit] < (before[limit] ?? Infinity)),
      ...['minimum', 'minLength', 'minItems'].filter((limit) => now[limit] > (before[limit] ?? -Infinity)),
    ];
    return [
      ...lost.map((value) => `${at} no longer takes ${value}`),
      ...required.map((name: string) => `${at}.${name} is now required`),
      ...tighter.map((limit) => `${at} has a tighter ${limit}`),
      ...inner(before, now, at, inputBreaks),
    ];
  });
}

/** Whatever was promised has to be there still. */
export function outputBreaks(released: any, today: any, at: string): string[] {
  return compare(released, today, at, (before, now) => [
    ...(before.required ?? [])
      .filter((name: string) => now.properties?.[name] && !now.required?.includes(name))
      .map((name: string) => `${at}.${name} is now optional`),
    ...inner(before, now, at, outputBreaks),
  ]);
}

/** Each field of a value with its type, such as `entries[].size: number`. */
export function fieldsOf(value: unknown, at: string): string[] {
  if (value === null) return [];
  if (Array.isArray(value)) return [`${at}: list`, ...value.flatMap((each) => fieldsOf(each, `${at}[]`))];
  if (typeof value !== 'object') return [`${at}: ${typeof value}`];
  return Object.entries(value).flatMap(([name, each]) => fieldsOf(each, `${at}.${name}`));
}
