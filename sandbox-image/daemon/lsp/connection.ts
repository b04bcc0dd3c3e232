import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { EventEmitter } from 'node:events';
import { basename } from 'node:path';
import { pathToFileURL } from 'node:url';
import { createMessageConnection, ErrorCodes, type MessageConnection, ResponseError } from 'vscode-jsonrpc/node';
import type { InitializeResult, PublishDiagnosticsParams, ServerCapabilities } from 'vscode-languageserver-protocol';
import { BerthError } from '../../protocol/errors.ts';
import { type LanguageServer, LSP_TIMEOUT_MS } from '../../protocol/lsp.ts';
import { sendSignal } from '../processes/tree.ts';

const COMMAND_NOT_FOUND = 127;

const CLIENT_CAPABILITIES = {
  workspace: { workspaceFolders: true, configuration: true },
  textDocument: {
    hover: { contentFormat: ['markdown', 'plaintext'] },
    documentSymbol: { hierarchicalDocumentSymbolSupport: true },
    publishDiagnostics: {},
    diagnostic: { dynamicRegistration: true },
  },
};

/** One language server's process, and the conversation with it. */
export class LanguageConnection extends EventEmitter<{ diagnostics: [PublishDiagnosticsParams] }> {
  capabilities: ServerCapabilities = {};
  /** Rejects, with the reason, once the server is gone. */
  readonly ended: Promise<never>;
  isOpen = true;
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly rpc: MessageConnection;

  constructor(
    readonly server: LanguageServer,
    private readonly root: string,
    env: Record<string, string>,
  ) {
    super();
    this.child = spawn('bash', ['-c', server.command], { cwd: root, env, detached: true });
    let complaints = '';
    this.child.stderr.on('data', (chunk) => (complaints = (complaints + chunk).slice(-500)));
    this.child.stdin.on('error', () => {});
    this.ended = new Promise((_resolve, reject) => {
      this.child.once('error', reject).once('close', (code) => reject(this.explainEnd(code, complaints)));
    });
    this.child.once('exit', () => this.close());
    this.ended.catch(() => this.close());

    this.rpc = createMessageConnection(this.child.stdout, this.child.stdin);
    this.rpc.onRequest('workspace/configuration', ({ items }: { items: unknown[] }) => items.map(() => null));
    this.rpc.onRequest('client/registerCapability', ({ registrations }: { registrations: { method: string }[] }) => {
      if (registrations.some(({ method }) => method === 'textDocument/diagnostic'))
        this.capabilities.diagnosticProvider = { interFileDependencies: true, workspaceDiagnostics: false };
    });
    this.rpc.onRequest(() => null);
    this.rpc.onNotification('textDocument/publishDiagnostics', (params) => void this.emit('diagnostics', params));
    this.rpc.listen();
  }

  get pid(): number {
    return this.child.pid ?? 0;
  }

  async initialize(): Promise<void> {
    const uri = pathToFileURL(this.root).href;
    const { capabilities } = await this.request<InitializeResult>('initialize', {
      processId: process.pid,
      rootUri: uri,
      workspaceFolders: [{ uri, name: basename(this.root) }],
      capabilities: CLIENT_CAPABILITIES,
      initializationOptions: this.server.options,
    });
    this.capabilities = { ...capabilities, ...this.capabilities };
    await this.notify('initialized', {});
  }

  request<Result>(method: string, params: object): Promise<Result> {
    return this.within(async () => this.rpc.sendRequest<Result>(method, params));
  }

  notify(method: string, params: object): Promise<void> {
    return this.within(async () => this.rpc.sendNotification(method, params));
  }

  /** A server that stays silent is stopped, so that the next call gets a new one. */
  async within<Result>(work: () => Promise<Result>): Promise<Result> {
    const { name } = this.server;
    let timer: NodeJS.Timeout | undefined;
    const silence = new Promise<never>((_resolve, reject) => {
      timer = setTimeout(() => {
        reject(
          new BerthError(
            'E_TIMEOUT',
            `The ${name} language server gave no answer in ${LSP_TIMEOUT_MS / 1000} s. Try again.`,
          ),
        );
        this.close();
      }, LSP_TIMEOUT_MS);
    });
    const answer = work().catch((error) => {
      // Any other failure is a broken pipe, and the server's end says more about it.
      if (!(error instanceof ResponseError) || error.code === ErrorCodes.MessageWriteError) return this.ended;
      throw new BerthError('E_UNSUPPORTED', `The ${name} language server refused: ${error.message.slice(0, 500)}`);
    });
    return Promise.race([answer, this.ended, silence]).finally(() => clearTimeout(timer));
  }

  close(): void {
    if (this.isOpen && this.child.pid) sendSignal(-this.child.pid, 'SIGKILL');
    this.isOpen = false;
  }

  private explainEnd(code: number | null, complaints: string): BerthError {
    const { name, command, install = `put \`${command}\` on the PATH` } = this.server;
    if (code === COMMAND_NOT_FOUND) {
      return new BerthError(
        'E_UNSUPPORTED',
        `The ${name} language server is not installed here. To install it: ${install}`,
      );
    }
    return new BerthError(
      'E_UPSTREAM',
      `The ${name} language server ended. The next call starts it again.\n${complaints}`.trim(),
    );
  }
}
