import { expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';

const berth = useBerth();
const toolchains = async () => (await berth.call('workspace_info')).data.toolchains;
const install = (name, script) =>
  berth.sh(
    `mkdir -p ~/.local/bin && cd ~/.local/bin && printf '#!/bin/sh\\n${script}\\n' > ${name} && chmod +x ${name}`,
  );

test('toolchains has browsers, database clients and package managers, as they come, change and go', async () => {
  await install('chromium', 'echo Chromium 140.0.7339.80');
  await install('duckdb', 'echo v1.4.1 >&2');
  await install('pixi', 'echo nightly');
  await install('yarn', 'exit 1');
  const found = await toolchains();
  expect(found).toMatchObject({ chromium: '140.0.7339', duckdb: '1.4.1', pixi: 'installed' });
  expect(found).not.toHaveProperty('yarn');

  await install('duckdb', 'echo v1.5.0');
  await berth.sh('rm ~/.local/bin/pixi');
  const later = await toolchains();
  expect([later.duckdb, later.pixi]).toEqual(['1.5.0', undefined]);
});
