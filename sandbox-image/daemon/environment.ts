import { execFile } from 'node:child_process';
import { join } from 'node:path';

export type Variables = Record<string, string>;

const LOGIN_TIMEOUT_MS = 5000;
const SHELL_OWN_VARIABLES = new Set(['PWD', 'OLDPWD', 'SHLVL', '_']);

/** The environment that commands run in. A login shell is slow, so it is asked once and commands use `bash -c`. */
export class CommandEnvironment {
  private login: Promise<Variables> | undefined;
  private configured: Variables = {};
  private forNetwork: (variables: Variables) => Variables = () => ({});

  constructor(private readonly base: Variables) {}

  configure(variables: Variables): void {
    this.configured = variables;
  }

  /** `added` is given all other variables, so that it can extend them. What it returns wins. */
  configureNetwork(added: (variables: Variables, configured: Variables) => Variables): void {
    this.forNetwork = (variables) => added(variables, this.configured);
  }

  /** For when the home folder, and so the profile, was replaced. */
  forgetLogin(): void {
    this.login = undefined;
  }

  async variables(): Promise<Variables> {
    const variables = { ...(await this.ofImage()), ...this.configured };
    return { ...variables, ...this.forNetwork(variables) };
  }

  /** Without anything that the server has set. */
  ofImage(): Promise<Variables> {
    this.login ??= this.readLogin();
    return this.login;
  }

  private async readLogin(): Promise<Variables> {
    const home = this.base.HOME ?? '/tmp';
    const prefix = join(home, '.local');
    const packages = join(home, '.micromamba');
    // Global installs go to the home folder, the one place outside the project that lasts and is writable.
    const installs = { npm_config_prefix: prefix, PIP_BREAK_SYSTEM_PACKAGES: '1', MAMBA_ROOT_PREFIX: packages };
    const login = await loginVariables({ ...installs, ...this.base });
    // Debian's /etc/profile replaces PATH, which would lose the image's own entries.
    const folders = [join(prefix, 'bin'), join(packages, 'bin'), ...`${this.base.PATH}:${login.PATH ?? ''}`.split(':')];
    const fromProfile = (login.PATH ?? '').split(':').filter((folder) => folder.startsWith(`${this.base.HOME}/`));
    const PATH = [...new Set([...fromProfile, ...folders])].filter(Boolean).join(':');
    return { ...installs, ...this.base, ...login, PATH };
  }
}

/** A profile that fails or hangs gives no variables, so that commands can still run and mend it. */
function loginVariables(env: Variables): Promise<Variables> {
  return new Promise((resolve) => {
    const options = { env, timeout: LOGIN_TIMEOUT_MS, killSignal: 'SIGKILL' } as const;
    const shell = execFile('bash', ['-lc', "printf '\\0'; env -0"], options, (_error, stdout) => {
      const pairs = stdout
        .split('\0')
        .slice(1, -1)
        .map((entry): [string, string] => {
          const equals = entry.indexOf('=');
          return [entry.slice(0, equals), entry.slice(equals + 1)];
        });
      resolve(Object.fromEntries(pairs.filter(([name]) => !SHELL_OWN_VARIABLES.has(name))));
    });
    shell.stdin?.end();
  });
}
