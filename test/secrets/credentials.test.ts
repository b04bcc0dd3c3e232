import { expect, test } from 'vitest';
import { redactCredentials } from '../../server/kernel/masking/credentials.ts';

const RANDOM = 'q7Xw2LmZ9pRt4VbN6cKd8HsJ3fGy5TaE1uQi';

test.each([
  'const token = await getToken(user)',
  'password: string;',
  '{ apiKey: config.apiKey, secret: undefined }',
  'TOKEN=$(gh auth token) API_KEY="$KEY" SECRET=getSecret(1) TOKEN=process.env.TOKEN',
  'curl -H "Authorization: Bearer $TOKEN" -u "$USER:$PASS" example.test',
  'Basic authentication uses Bearer credentials',
  'git clone ssh://git@example.test/a.git; echo postgres://app:$PASSWORD@db http://localhost:3000/@vite',
  'npm_config_registry_for_all_the_packages_we_use secret_key_base_for_production sk-spinner-double-bounce-fast',
  "if (pem.startsWith('-----BEGIN PRIVATE KEY-----')) load(pem)",
])('%s is shown as written', (text) => expect(redactCredentials(text)).toBe(text));

test.each([
  ...['ghp_', 'npm_', 'sk-ant-', 'berth_', 'glpat-', 'export DB_PASSWORD=', 'login --token '].map(
    (start) => start + RANDOM,
  ),
  `curl -H "Authorization: Bearer ${RANDOM}"`,
  `curl -u ann:${RANDOM}`,
  `https://ann:${RANDOM}@example.test`,
  `-----BEGIN RSA PRIVATE KEY-----\n${RANDOM}\n-----END RSA PRIVATE KEY-----`,
])('the credential in %s is taken out, and what follows stays', (text) => {
  const clean = redactCredentials(`${text} && echo next`);
  expect(clean).not.toContain(RANDOM.slice(0, 8));
  expect(clean).toMatch(/\[redacted\].* && echo next$/);
});
