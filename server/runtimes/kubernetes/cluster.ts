import type { RequestOptions } from 'node:https';
import {
  ApiException,
  AuthorizationV1Api,
  CoreV1Api,
  createConfiguration,
  type KubeConfig,
  ServerConfiguration,
} from '@kubernetes/client-node';
import type { Logger } from 'pino';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';

export const REQUEST_TIMEOUT_MS = 30_000;
const MAX_QUOTED_LENGTH = 600;

export function unavailable(message: string, cause?: unknown): BerthError {
  return new BerthError('E_WORKSPACE_UNAVAILABLE', message, { cause });
}

/** The cluster's own words, as one bounded sentence. */
export function quoted(text: string | undefined): string {
  return `${(text ?? 'no reason given').replace(/\s+/g, ' ').trim().slice(0, MAX_QUOTED_LENGTH).replace(/\.$/, '')}.`;
}

export function statusOf(error: unknown): number | undefined {
  return error instanceof ApiException ? error.code : undefined;
}

export function ignoreStatus(...codes: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!codes.includes(statusOf(error) ?? 0)) throw error;
  };
}

/** The `message` of a `Status` body. */
export function reasonIn(body: unknown): string {
  try {
    return String((typeof body === 'string' ? JSON.parse(body) : body).message);
  } catch {
    return String(body);
  }
}

/** One namespace of a cluster, whose failures become errors with a cause and a next step. */
export class Cluster {
  readonly authorization: AuthorizationV1Api;
  private readonly core: CoreV1Api;
  private readonly server: string;

  constructor(
    private readonly config: KubeConfig,
    readonly namespace: string,
    private readonly log: Logger,
  ) {
    this.server = config.getCurrentCluster()?.server ?? '';
    const configuration = createConfiguration({
      baseServer: new ServerConfiguration(this.server, {}),
      authMethods: { default: config },
      promiseMiddleware: [
        {
          async pre(request) {
            request.setSignal(AbortSignal.timeout(REQUEST_TIMEOUT_MS));
            return request;
          },
          post: async (response) => response,
        },
      ],
    });
    this.core = new CoreV1Api(configuration);
    this.authorization = new AuthorizationV1Api(configuration);
  }

  async ask<Result>(question: (core: CoreV1Api, namespace: string) => Promise<Result>): Promise<Result> {
    try {
      return await question(this.core, this.namespace);
    } catch (error) {
      throw this.explain(error);
    }
  }

  /** The address of a path in the namespace, with the credentials for it. */
  async request(path: string): Promise<{ url: string; options: RequestOptions }> {
    const options: RequestOptions = { servername: this.config.getCurrentCluster()?.tlsServerName };
    await this.config.applyToHTTPSOptions(options);
    return { url: `${this.server}/api/v1/namespaces/${this.namespace}/${path}`, options };
  }

  explain(error: unknown): BerthError {
    if (error instanceof BerthError) return error;
    if (!(error instanceof ApiException) || error.code >= 500 || error.code === 429) {
      this.log.warn({ err: error }, 'The Kubernetes API server does not answer');
      return unavailable(
        "The cluster's API server does not answer, so the workspace cannot be reached. Its processes go on. Try again soon; the operator can run `berth doctor`.",
        error,
      );
    }
    const reason = quoted(reasonIn(error.body));
    if (reason.includes('exceeded quota'))
      return unavailable(
        `The workspaces' quota is used up: ${reason} Stop or delete a workspace, then try again.`,
        error,
      );
    return unavailable(`The cluster refused: ${reason} The operator can run \`berth doctor\`.`, error);
  }
}
