import { fileURLToPath } from 'node:url';
import type {
  DocumentSymbol,
  Hover,
  Location,
  LocationLink,
  Position,
  SymbolInformation,
} from 'vscode-languageserver-protocol';
import type { Finding, lspOperations, QUERY_ACTIONS } from '../../protocol/lsp.ts';
import type { OutputOf } from '../../protocol/operation.ts';
import type { DaemonContext } from '../context.ts';
import { ResultBudget } from '../result-budget.ts';
import { diagnose } from './diagnostics.ts';
import { lineOf, type Subject } from './subject.ts';

const LONGEST_TEXT = 8000;
const LONGEST_LINE = 200;

/** In the protocol's order, from 1. */
const SYMBOL_KINDS =
  'file module namespace package class method property field constructor enum interface function variable constant string number boolean array object key null member struct event operator type-parameter'.split(
    ' ',
  );

const placeOf = ({ line, character }: Position): Pick<Finding, 'line' | 'column'> => ({
  line: line + 1,
  column: character + 1,
});

export async function query(
  context: DaemonContext,
  subject: Subject,
  action: (typeof QUERY_ACTIONS)[number],
): Promise<OutputOf<(typeof lspOperations)['lsp.query']>> {
  const path = context.paths.display(subject.source.path);
  const found =
    action === 'definition' || action === 'references'
      ? await locate(context, subject, action)
      : (await { diagnostics: diagnose, hover, symbols }[action](subject)).map((each) => ({ path, ...each }));
  found.sort((a, b) => a.path.localeCompare(b.path) || a.line - b.line || a.column - b.column);
  const budget = new ResultBudget();
  const results = found
    .map((each) => ({ ...each, text: each.text.slice(0, LONGEST_TEXT) }))
    .filter((each) => budget.admits(each));
  return { results, total: found.length, truncated: results.length < found.length };
}

async function locate(
  { paths }: DaemonContext,
  subject: Subject,
  action: 'definition' | 'references',
): Promise<Finding[]> {
  const { session, textDocument } = subject;
  const { word, position } = subject.name();
  if (action === 'references') await session.sendFilesWith(word);
  const reply = await session.connection.request<Location | (Location | LocationLink)[] | null>(
    `textDocument/${action}`,
    {
      textDocument,
      position,
      context: { includeDeclaration: true },
    },
  );
  const findings: Finding[] = [];
  for (const place of [reply ?? []].flat()) {
    const [uri, { start }] = 'uri' in place ? [place.uri, place.range] : [place.targetUri, place.targetSelectionRange];
    const path = uri.startsWith('file:') ? fileURLToPath(uri) : uri;
    // A library's file is named all the same, though the file tools may not read it.
    const line = await (async () => lineOf((await session.known(paths.resolve(path))).document, start.line))().catch(
      () => '',
    );
    findings.push({ path: paths.display(path), ...placeOf(start), text: line.trim().slice(0, LONGEST_LINE) });
  }
  return findings;
}

async function hover(subject: Subject): Promise<Omit<Finding, 'path'>[]> {
  const { position } = subject.name();
  const reply = await subject.session.connection.request<Hover | null>('textDocument/hover', {
    textDocument: subject.textDocument,
    position,
  });
  const text = [reply?.contents ?? []]
    .flat()
    .map((part) => (typeof part === 'string' ? part : part.value))
    .join('\n')
    .trim();
  return text ? [{ ...placeOf(position), text }] : [];
}

async function symbols({ session, textDocument }: Subject): Promise<Omit<Finding, 'path'>[]> {
  type AnySymbol = DocumentSymbol | SymbolInformation;
  const flatten = (symbol: AnySymbol, prefix: string): Omit<Finding, 'path'>[] => {
    const { start } = 'location' in symbol ? symbol.location.range : symbol.selectionRange;
    const text = prefix + symbol.name;
    const children = ('children' in symbol && symbol.children) || [];
    return [
      { ...placeOf(start), kind: SYMBOL_KINDS[symbol.kind - 1], text },
      ...children.flatMap((child) => flatten(child, `${text}.`)),
    ];
  };
  const reply = await session.connection.request<AnySymbol[] | null>('textDocument/documentSymbol', { textDocument });
  return (reply ?? []).flatMap((symbol) => flatten(symbol, ''));
}
