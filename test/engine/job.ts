import { expect, test } from 'vitest';
import type { Deployment } from './deployment.ts';

export function job(deployment: Deployment) {
  const call = (name: string, args: Record<string, unknown> = {}) => deployment.agent.call(name, args);
  const sh = (command: string) => deployment.agent.sh(command);

  test('an agent mends a project, tests it and commits it', async () => {
    const check = 'require("node:assert").equal(require("./sum.js")(2, 3), 5)';
    await call('write_text_file', { path: 'app/sum.js', content: 'module.exports = (a, b) => a - b;\n' });
    await call('write_text_file', { path: 'app/check.js', content: check });
    await expect(sh('node app/check.js')).rejects.toThrow('AssertionError');
    await call('edit_text_file', { path: 'app/sum.js', edits: [{ old_string: 'a - b', new_string: 'a + b' }] });
    const git = 'git -c user.name=owner -c user.email=owner@example.com';
    const log = await sh(
      `cd app && node check.js && git init -q && git add . && ${git} commit -qm Mend && git log --oneline`,
    );
    expect(log).toContain('Mend');
  });

  test('the image has a compiler, and a global install lands in the home folder', async () => {
    expect(await sh(`cd /tmp && echo 'int main() { return 7; }' | cc -x c - && ./a.out; echo $?`)).toBe('7\n');
    const manifest = JSON.stringify({ name: 'greet', version: '1.0.0', bin: 'greet' });
    await sh(`mkdir /tmp/greet && cd /tmp/greet && echo '${manifest}' > package.json && echo 'echo hi' > greet`);
    expect(await sh('npm install --global --offline --silent /tmp/greet && command -v greet')).toBe(
      '/home/berth/.local/bin/greet\n',
    );
  });

  test('the image has language servers, fonts, and shared memory for a browser', async () => {
    expect(await sh('typescript-language-server --version && tsc --version && pyright --version')).toMatch(
      /^[\d.]+\nVersion 5\.[\d.]+\npyright [\d.]+\n$/,
    );
    expect(await sh('fc-match --format "%{family}" Arial')).toBe('Liberation Sans');
    expect(await sh('df --output=size -BM /dev/shm')).toContain('1024M');
  });
}
