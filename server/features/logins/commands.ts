import type { Command } from 'commander';

export function loginsCommands(program: Command): void {
  program
    .command('login')
    .description('use a Berth on another machine, as yourself')
    .argument('<url>', 'its address')
    .action(async (url) => (await import('./login.ts')).login(url));
  program
    .command('logout')
    .description("end this machine's login")
    .action(async () => (await import('./login.ts')).logout());
}
