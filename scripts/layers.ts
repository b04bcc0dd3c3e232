import { dirname, join } from 'node:path';

/** Lowest first. A file may import from its own layer and from those before it. */
const LAYERS = ['client', 'server/lib', 'server/kernel', 'server/runtimes', 'server/features', 'server/app', 'server'];

/** Static and dynamic imports, re-exports and type augmentations, of the project's own files. */
const IMPORT = /(?:\bfrom|\bimport\(?|\bdeclare module) ?'(\.[^']+)'/g;

interface Place {
  layer: string;
  /** The folder or file directly inside the layer. */
  part: string;
}

function placeOf(file: string): Place | undefined {
  const layer = LAYERS.find((each) => file.startsWith(`${each}/`));
  return layer ? { layer, part: `${layer}/${file.slice(layer.length + 1).split('/')[0]}` } : undefined;
}

function breachIn(from: Place, to: Place, target: string): string | undefined {
  if (LAYERS.indexOf(to.layer) > LAYERS.indexOf(from.layer)) return `${from.layer} may not import ${to.layer}`;
  if (from.layer !== 'server/features' || from.part === to.part) return undefined;
  if (to.layer === 'server/runtimes') return "a feature knows only the kernel's Runtime";
  if (to.layer === 'server/features' && target !== `${to.part}/public.ts`)
    return `another feature is reached through its public.ts`;
  return undefined;
}

function circlesIn(imports: Map<string, Set<string>>): string[] {
  const circles: string[] = [];
  const finished = new Set<string>();
  function visit(part: string, path: string[]): void {
    if (path.includes(part)) circles.push([...path.slice(path.indexOf(part)), part].join(' -> '));
    else if (!finished.has(part)) {
      for (const next of imports.get(part) ?? []) visit(next, [...path, part]);
      finished.add(part);
    }
  }
  for (const part of imports.keys()) visit(part, []);
  return circles;
}

/** Every breach of the layers in docs/architecture.md. `sources` has each file's text, by its path in the project. */
export function layerProblems(sources: Map<string, string>): string[] {
  const problems: string[] = [];
  const imports = new Map<string, Set<string>>();
  for (const [file, text] of sources) {
    const from = placeOf(file);
    for (const [, specifier = ''] of text.matchAll(IMPORT)) {
      const target = join(dirname(file), specifier);
      const to = placeOf(target);
      if (!from || !to || from.part === to.part) continue;
      const breach = breachIn(from, to, target);
      if (breach) problems.push(`${file} imports ${target}: ${breach}.`);
      else imports.set(from.part, (imports.get(from.part) ?? new Set()).add(to.part));
    }
  }
  return [...problems, ...circlesIn(imports).map((circle) => `These parts import one another: ${circle}.`)];
}
