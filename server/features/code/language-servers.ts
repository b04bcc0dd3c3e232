import { extname } from 'node:path';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { LanguageServer } from '../../../sandbox-image/protocol/lsp.ts';
import type { CodeSettings, LanguageServerSettings } from './settings.ts';

const BUILT_IN: Record<string, LanguageServerSettings> = {
  typescript: {
    command: 'typescript-language-server --stdio',
    languages: {
      ts: 'typescript',
      mts: 'typescript',
      cts: 'typescript',
      tsx: 'typescriptreact',
      js: 'javascript',
      mjs: 'javascript',
      cjs: 'javascript',
      jsx: 'javascriptreact',
    },
    project_files: [
      'tsconfig.json',
      'jsconfig.json',
      'package.json',
      'package-lock.json',
      'pnpm-lock.yaml',
      'yarn.lock',
    ],
    install: 'npm install -g typescript@5 typescript-language-server@5',
    // Turns off the syntax-only server, which would answer from one file alone while the project loads.
    options: { tsserver: { useSyntaxServer: 'never' }, disableAutomaticTypingAcquisition: true },
  },
  python: {
    command: '[ -d .venv ] && PATH="$PWD/.venv/bin:$PATH"; exec pyright-langserver --stdio',
    languages: { py: 'python', pyi: 'python' },
    project_files: ['pyproject.toml', 'pyrightconfig.json', 'setup.py', 'requirements.txt', 'uv.lock'],
    install: 'npm install -g pyright',
  },
};

export function languageServerFor(settings: CodeSettings, path: string): LanguageServer {
  const extension = extname(path).slice(1).toLowerCase();
  const servers = [...Object.entries(settings.language_servers), ...Object.entries(BUILT_IN)];
  const found = servers.find(([, { languages }]) => Object.hasOwn(languages, extension));
  if (!found) {
    const known = new Set(servers.flatMap(([, { languages }]) => Object.keys(languages)));
    throw new BerthError(
      'E_UNSUPPORTED',
      `There are language servers for .${[...known].join(', .')} files, and none for ${path.slice(0, 200)}. The operator can add one under language_servers in the configuration.`,
    );
  }
  const [name, { project_files: projectFiles, ...rest }] = found;
  return { name, projectFiles, ...rest, idleMs: settings.BERTH_LSP_IDLE_MINUTES * 60_000 };
}
