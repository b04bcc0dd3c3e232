import type { Api } from '../../../client/api.ts';
import type { EndpointsOf } from '../../kernel/cli/context.ts';
import { type OutputOptions, print } from '../../lib/cli/output.ts';
import { AGENT_INSTRUCTIONS } from './agent-instructions.ts';
import type { CLIENT_NAMES } from './clients.ts';
import type { connectEndpoint } from './endpoints.ts';

export type ConnectEndpoint = EndpointsOf<typeof connectEndpoint>;

export interface ConnectOptions extends OutputOptions {
  workspace?: string;
  token: boolean;
  instructions?: boolean;
}

export async function connect(
  api: Api<ConnectEndpoint>,
  client: (typeof CLIENT_NAMES)[number],
  options: ConnectOptions,
): Promise<void> {
  if (options.instructions) return print(options, { instructions: AGENT_INSTRUCTIONS }, AGENT_INSTRUCTIONS);
  const request = { client, workspace: options.workspace, newToken: options.token };
  const guide = await api('POST', '/api/connect', request);
  const paragraphs = [
    `To connect ${guide.client}:`,
    ...guide.steps.map((step, index) => `${index + 1}. ${step.replace('\n', '\n\n').replace(/\n(?=.)/g, '\n     ')}`),
    ...(guide.token
      ? [
          `The token is new, is named ${guide.token.name}, and is shown only now. It lasts until \`berth token revoke ${guide.token.id}\`.`,
        ]
      : []),
    ...guide.warnings.map((warning) => `Note: ${warning}`),
  ];
  print(options, guide, paragraphs.join('\n\n'));
}
