import { type Command, InvalidArgumentError } from 'commander';
import type { ApiContext } from '../../kernel/cli/context.ts';
import type { RemoteEndpoint } from './endpoints.ts';
import type { PortPair } from './forward.ts';

function variable(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name = '', value = process.env[name]] = /^([^=]+)(?:=(.*))?$/s.exec(text) ?? [];
  if (value === undefined) throw new InvalidArgumentError('Expected NAME=value, or a variable that is set here.');
  return { ...earlier, [name]: value };
}

function portPair(text: string, earlier: PortPair[] = []): PortPair[] {
  const [, local, remote] = /^(?:(\d+):)?(\d+)$/.exec(text.trim()) ?? [];
  const pair = { local: Number(local ?? remote), remote: Number(remote) };
  if (pair.remote >= 1 && Math.max(pair.local, pair.remote) <= 65_535) return [...earlier, pair];
  throw new InvalidArgumentError('Expected a port such as 3000, or 8080:3000 to have it at 8080 here.');
}

export function remoteCommands(program: Command, context: ApiContext<RemoteEndpoint>): void {
  program
    .command('exec')
    .description('run a command in a workspace, and exit with its code')
    .usage('[options] <workspace> -- <command...>')
    .argument('<workspace>', 'its name')
    .argument('<command...>', 'a program and its arguments, or one argument for bash')
    .option('--cwd <folder>', 'where it runs')
    .option('-e, --env <NAME[=value]>', 'a variable for it; may be repeated', variable)
    .action(async (workspace, words, options) => (await import('./exec.ts')).exec(context, workspace, words, options));
  program
    .command('forward')
    .description("bring a workspace's ports to this machine, until Ctrl+C")
    .argument('<workspace>', 'its name')
    .argument('<ports...>', '3000, or 8080:3000 for another port here; 0:3000 takes a free one', portPair)
    .action(async (workspace, ports) => (await import('./forward.ts')).forward(context, workspace, ports));
  program
    .command('ssh-config')
    .description('set up `ssh <workspace>.berth`, for OpenSSH and editors')
    .option('--print', 'print the settings, and leave ~/.ssh/config as it is')
    .action(async (options) => (await import('./ssh/config.ts')).sshConfig(options));
  program
    .command('ssh-proxy', { hidden: true })
    .argument('<host>')
    .action(async (host) => (await import('./ssh/proxy.ts')).sshProxy(host));
}
