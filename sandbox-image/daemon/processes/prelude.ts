import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { despiteFullDisk } from './journal.ts';
import { MARK_WITH_ID } from './tree.ts';

const USUAL = `{ ${MARK_WITH_ID}; echo 500 >/proc/self/oom_score_adj; } 2>/dev/null
unset BASH_ENV
`;

/** A file of its own, since bash takes time to parse even what it does not run. */
const THOROUGH = `${USUAL}for BERTH_FD in /dev/fd/*; do BERTH_FD=\${BERTH_FD##*/}; [[ $BERTH_FD = [012*] ]] || eval "exec $BERTH_FD>&-"; done
unset BERTH_FD
if [ -n "\${BERTH_BASH_ENV-}" ]; then export BASH_ENV=$BERTH_BASH_ENV; unset BERTH_BASH_ENV; . "$BASH_ENV"; fi
`;

/** What bash reads before a command. It costs no process, and the command's own text stays as it was typed. */
export class Prelude {
  private readonly usual: string;
  private readonly thorough: string;
  private usedTerminal = false;

  constructor(folder: string) {
    this.usual = join(folder, 'prelude.sh');
    this.thorough = join(folder, 'thorough-prelude.sh');
    despiteFullDisk(() => {
      writeFileSync(this.usual, USUAL);
      writeFileSync(this.thorough, THOROUGH);
    });
  }

  addTo(env: Record<string, string>, isTerminal: boolean): void {
    // node-pty leaves each terminal's master side open to later children, which would keep it from ever hanging up.
    this.usedTerminal ||= isTerminal;
    if (env.BASH_ENV) env.BERTH_BASH_ENV = env.BASH_ENV;
    env.BASH_ENV = this.usedTerminal || env.BASH_ENV ? this.thorough : this.usual;
  }
}
