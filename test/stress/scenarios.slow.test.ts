import { expect } from 'vitest';
import { SCENARIOS } from '../../stress/scenarios.ts';
import { Run } from '../../stress/support/run.ts';
import { needs } from '../support/programs.ts';

const PROMISES = {
  soak: 'clients in mixed work each get their own replies',
  kills: 'SIGKILL loses no acknowledged write, tears no file and runs nothing twice',
  prepared: 'SIGKILL leaves no half-made build or copy, and gives no copy to two members',
  'full-disk': 'a full disk gives clear errors, and room can be made',
  'hostile-daemon': 'a hostile daemon harms only its own workspace',
  fuzz: 'the parsers read or refuse any input',
  'bad-calls': 'no bad call to any tool crashes, hangs or gives E_INTERNAL',
  limits: 'the stated limits hold, at them and past them',
  fairness: "one member's heaviest calls leave another's answered",
};

for (const [name, scenario] of Object.entries(SCENARIOS)) {
  needs('bwrap')(
    `${name}: ${PROMISES[name]}`,
    async () => {
      const run = new Run({ seed: 1, short: true });
      await scenario(run);
      expect(run.faults).toEqual([]);
    },
    400_000,
  );
}
