import Docker from 'dockerode';
import type { Logger } from 'pino';
import { BerthError, errnoOf, messageOf } from '../../../sandbox-image/protocol/errors.ts';

const ANSWER_TIMEOUT_MS = 90_000;
/** The newest API that Berth was written against, as a minor version of 1. */
const PREFERRED_API = 44;

/** What the engine's own refusals mean. Its words can hold paths of the host, so they go to the log alone. */
const REFUSALS: [RegExp, string][] = [
  [/no space left/i, "The Docker engine's disk is full. The operator can free some with `docker system prune`."],
  [/runtime name|unknown runtime/i, 'The Docker engine has no such OCI runtime. The operator sets BERTH_OCI_RUNTIME.'],
  [
    /address pool/i,
    'The Docker engine has no address left for another workspace with network `full`. Stop one, or have the operator widen `default-address-pools`.',
  ],
  [
    /source path does not exist/i,
    "The Docker engine cannot see this workspace's folders. It must run on the machine that holds Berth's data folder.",
  ],
];

/** The Docker engine, which may be unreachable at any time. Every failure leaves here as a `BerthError`. */
export class Engine {
  private client: Docker | undefined;

  constructor(
    private readonly address: string | undefined,
    private readonly log: Logger,
  ) {}

  async ask<Answer>(question: (docker: Docker) => Promise<Answer>, timeoutMs = ANSWER_TIMEOUT_MS): Promise<Answer> {
    let timer: NodeJS.Timeout | undefined;
    const silence = new Promise<never>((_resolve, reject) => {
      if (Number.isFinite(timeoutMs)) timer = setTimeout(reject, timeoutMs, new Error('The engine did not answer'));
    });
    try {
      return await Promise.race([this.connected().then(question), silence]);
    } catch (error) {
      throw error instanceof BerthError ? error : this.explain(error);
    } finally {
      clearTimeout(timer);
    }
  }

  /** Like `ask`, for something that may not exist. */
  find<Answer>(question: (docker: Docker) => Promise<Answer>): Promise<Answer | undefined> {
    return this.ask((docker) => question(docker).catch(ignoreStatus(404)));
  }

  private async connected(): Promise<Docker> {
    if (this.client) return this.client;
    const options = connectionOptions(this.address);
    const { ApiVersion, MinAPIVersion } = await new Docker(options).version();
    const minor = Math.max(Math.min(PREFERRED_API, minorOf(ApiVersion)), minorOf(MinAPIVersion));
    this.client = new Docker({ ...options, version: `v1.${minor}` });
    return this.client;
  }

  private explain(error: unknown): BerthError {
    this.log.warn({ reason: messageOf(error) }, 'The Docker engine failed a request');
    // The next request negotiates the version again, since the engine may have been upgraded.
    this.client = undefined;
    return new BerthError('E_WORKSPACE_UNAVAILABLE', remedyFor(error), { cause: error });
  }
}

function remedyFor(error: unknown): string {
  if (statusOf(error) !== undefined) {
    const known = REFUSALS.find(([pattern]) => pattern.test(messageOf(error)));
    return known?.[1] ?? "The Docker engine refused the request. The operator finds its reason in the server's log.";
  }
  if (errnoOf(error) === 'EACCES') {
    return "Berth may not use the Docker engine's socket. The operator can add its user to the socket's group.";
  }
  return 'The Docker engine is not answering. Files are safe, and calls work again as soon as it is back.';
}

export function statusOf(error: unknown): number | undefined {
  return (error as { statusCode?: number } | undefined)?.statusCode;
}

export function ignoreStatus(...statuses: (number | undefined)[]): (error: unknown) => undefined {
  return (error) => {
    if (!statuses.includes(statusOf(error))) throw error;
    return undefined;
  };
}

function minorOf(version: string | undefined): number {
  return Number(version?.split('.')[1] ?? 0);
}

/** The address may come from `.env`, where dockerode would not look. It still reads the TLS variables by itself. */
function connectionOptions(address: string | undefined): Docker.DockerOptions {
  if (address === undefined) return {};
  if (address.startsWith('unix://')) return { host: undefined, socketPath: address.slice('unix://'.length) };
  const { hostname, port } = new URL(address);
  return { host: hostname, port: port || 2375 };
}
