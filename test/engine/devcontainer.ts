import { afterAll, beforeAll, expect, test } from 'vitest';
import { type Deployment, docker, PROJECT, WORKSPACES } from './deployment.ts';

const LISTED = `${PROJECT}-dev:listed`;
const UNLISTED = `${PROJECT}-dev:unlisted`;

export function devcontainer(deployment: Deployment) {
  async function configure(config: string) {
    await deployment.write({ 'config/berth.yaml': config });
    await deployment.restartServer();
  }

  beforeAll(async () => {
    const draft = await docker('create', `${PROJECT}-sandbox`);
    await docker('commit', '--change=ENV EDITION=dev', draft, LISTED);
    await docker('tag', LISTED, UNLISTED);
    await docker('rm', draft);
    await configure(`${WORKSPACES}images: ['${LISTED}']\n`);
  });
  afterAll(async () => {
    await deployment.agent.sh('rm -f .devcontainer.json');
    await configure(WORKSPACES);
    await docker('rmi', '--force', LISTED, UNLISTED);
  });

  test.each([
    [LISTED, 'dev dev\n'],
    [UNLISTED, ' \n'],
  ])('the image %s is used only if the operator lists it', async (image, seen) => {
    const { agent } = deployment;
    const name = `dev-${image.split(':')[1]}`;
    const file = {
      image,
      containerEnv: { QUOTED: `\${containerEnv:EDITION}` },
      onCreateCommand: 'echo "$EDITION $QUOTED" > seen',
    };
    await agent.call('write_text_file', { path: '.devcontainer.json', content: JSON.stringify(file) });
    const { id } = (await agent.call('create_checkpoint')).data;
    const { text } = await agent.call('create_workspace', { name, from_checkpoint: id, devcontainer: true });
    expect(text.includes('has not listed it')).toBe(image === UNLISTED);
    expect(await agent.sh('cat seen', { workspace: name })).toBe(seen);
    await agent.call('delete_workspace', { name });
  });
}
