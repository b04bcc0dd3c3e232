import { fileURLToPath } from 'node:url';
import type { Diagnostic, PublishDiagnosticsParams } from 'vscode-languageserver-protocol';
import type { Finding } from '../../protocol/lsp.ts';
import type { Subject } from './subject.ts';

type Problem = Omit<Finding, 'path'>;

interface TsserverDiagnostic {
  start: { line: number; offset: number };
  text: string;
  code: number;
  category: string;
}

const TSSERVER_REQUEST = 'typescript.tsserverRequest';
const SEVERITIES = ['error', 'warning', 'information', 'hint'];
/** A server that only pushes diagnostics never says that it has finished. */
const QUIET_MS = 1000;

/** Asks in the surest way that the server offers. */
export async function diagnose(subject: Subject): Promise<Problem[]> {
  const { connection } = subject.session;
  // One round trip lets a server that has just started register what it offers.
  await connection.request('textDocument/documentSymbol', { textDocument: subject.textDocument }).catch(() => {});
  const { executeCommandProvider, diagnosticProvider } = connection.capabilities;
  if (executeCommandProvider?.commands.includes(TSSERVER_REQUEST)) return askTsserver(subject);
  const { items } = diagnosticProvider
    ? await connection.request<{ items: Diagnostic[] }>('textDocument/diagnostic', {
        textDocument: subject.textDocument,
      })
    : { items: await connection.within(() => awaitPushed(subject)) };
  return items.map(({ range: { start }, severity = 1, message, code }) => ({
    line: start.line + 1,
    column: start.character + 1,
    kind: SEVERITIES[severity - 1],
    text: `${typeof message === 'string' ? message : message.value}${code ? ` (${code})` : ''}`,
  }));
}

async function askTsserver({ session, textDocument }: Subject): Promise<Problem[]> {
  const problems: Problem[] = [];
  for (const kind of ['syntacticDiagnosticsSync', 'semanticDiagnosticsSync']) {
    const { body } = await session.connection.request<{ body: TsserverDiagnostic[] }>('workspace/executeCommand', {
      command: TSSERVER_REQUEST,
      arguments: [kind, { file: textDocument.uri }],
    });
    for (const { start, text, code, category } of body)
      problems.push({ line: start.line, column: start.offset, kind: category, text: `${text} (TS${code})` });
  }
  return problems;
}

function awaitPushed({ session, source: { path } }: Subject): Promise<Diagnostic[]> {
  return new Promise((resolve, reject) => {
    let timer: NodeJS.Timeout | undefined;
    const listener = ({ uri, diagnostics }: PublishDiagnosticsParams): void => {
      if (!uri.startsWith('file:') || fileURLToPath(uri) !== path) return;
      clearTimeout(timer);
      timer = setTimeout(() => {
        session.connection.off('diagnostics', listener);
        resolve(diagnostics);
      }, QUIET_MS);
    };
    session.connection.on('diagnostics', listener);
    session.send(path, true).catch(reject);
  });
}
