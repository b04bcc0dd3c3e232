interface Connection {
  url: string;
  token: string;
}

export interface ClientGuide {
  title: string;
  /** Whether the client calls from its maker's servers, and so needs a public HTTPS address. */
  isHosted: boolean;
  /** Whether the client accepts a token. Otherwise it signs in with OAuth. */
  takesToken: boolean;
  steps(connection: Connection): string[];
}

const SIGN_IN =
  'Berth asks you to sign in and approve. If you have no password yet, `berth member invite owner` prints a link that sets one.';

const asJson = (value: object): string => JSON.stringify(value, null, 2);
const bearer = (token: string): object => ({ Authorization: `Bearer ${token}` });

export const CLIENTS = {
  notion: {
    title: 'Notion',
    isHosted: true,
    takesToken: true,
    steps: ({ url, token }) => [
      "In a custom agent's settings, open Tools & Access, add a connection, and choose Custom MCP server.",
      `Fill in:\nURL             ${url}\nName            Berth\nAuthentication  Bearer token\nToken           ${token}`,
      "Connect and save. `berth connect notion --instructions` prints text for the agent's instructions.",
    ],
  },
  claude: {
    title: 'Claude',
    isHosted: true,
    takesToken: false,
    steps: ({ url }) => [
      'In the settings, open Connectors and add a custom connector.',
      `Give it this URL, and leave the client id and secret empty:\n${url}`,
      `Connect. ${SIGN_IN}`,
    ],
  },
  chatgpt: {
    title: 'ChatGPT',
    isHosted: true,
    takesToken: false,
    steps: ({ url }) => [
      'In the settings for apps and connectors, turn on developer mode and create an app.',
      `Choose OAuth, and give it this URL:\n${url}`,
      `Create it. ${SIGN_IN}`,
    ],
  },
  cursor: {
    title: 'Cursor',
    isHosted: false,
    takesToken: true,
    steps: ({ url, token }) => [
      `Add this to ~/.cursor/mcp.json:\n${asJson({ mcpServers: { berth: { url, headers: bearer(token) } } })}`,
    ],
  },
  codex: {
    title: 'Codex',
    isHosted: false,
    takesToken: true,
    steps: ({ url, token }) => [
      `Add this to ~/.codex/config.toml:\n[mcp_servers.berth]\nurl = "${url}"\nbearer_token_env_var = "CODEX_BERTH_TOKEN"`,
      `Set the token where Codex starts:\nexport CODEX_BERTH_TOKEN='${token}'`,
    ],
  },
  'claude-code': {
    title: 'Claude Code',
    isHosted: false,
    takesToken: true,
    steps: ({ url, token }) => [
      `Run:\nclaude mcp add --transport http berth '${url}' --header 'Authorization: Bearer ${token}'`,
    ],
  },
  vscode: {
    title: 'VS Code',
    isHosted: false,
    takesToken: true,
    steps: ({ url, token }) => [
      `Run "MCP: Open User Configuration", and add:\n${asJson({ servers: { berth: { type: 'http', url, headers: bearer(token) } } })}`,
    ],
  },
} satisfies Record<string, ClientGuide>;

export const OTHER_CLIENT: ClientGuide = {
  title: 'Another client',
  isHosted: false,
  takesToken: true,
  steps: ({ url, token }) => [
    `Add a Streamable HTTP server with this URL:\n${url}`,
    `A client that supports OAuth sends you to Berth to approve it. Any other needs this header:\nAuthorization: Bearer ${token}`,
  ],
};

export type ClientName = keyof typeof CLIENTS;
export const CLIENT_NAMES = Object.keys(CLIENTS) as ClientName[];
