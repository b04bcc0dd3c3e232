import { distance } from 'fastest-levenshtein';
import type { z } from 'zod';
import { INGRESSES } from '../../features/ingress/settings.ts';
import { withHome } from '../../lib/paths.ts';
import { type Assignment, expand, parseEnvFile } from '../../lib/settings/env-file.ts';
import { checkSettings, refuse, unknownName } from '../../lib/settings/problems.ts';
import { readSettingsFile } from '../../lib/settings/text-file.ts';
import { variablesSchema } from './schema.ts';

/** Only Compose reads these. They are checked for typing mistakes, which would silently leave Berth private. */
const COMPOSE_NAMES = ['COMPOSE_PROFILES', 'TUNNEL_TOKEN', 'DOCKER_SOCKET'];
/** These are also read in lower case, the only form that many machines set. */
const PROXY_NAMES = ['HTTPS_PROXY', 'HTTP_PROXY', 'NO_PROXY'];
/** The command line reads these, to reach a Berth elsewhere. */
const CLIENT_NAMES = ['BERTH_URL', 'BERTH_API_TOKEN'];
const TYPING_MISTAKES = 2;

const BRIDGE_NAMES = new Map([
  ['MCP_AUTH_TOKEN', 'BERTH_TOKEN'],
  ['MCP_WORKSPACE_ROOT', 'BERTH_WORKSPACE_DIR'],
  ['MCP_PORT', 'BERTH_PORT'],
  ['MCP_ALLOWED_HOSTS', 'BERTH_PUBLIC_URL'],
]);

const isOwn = (name: string): boolean => Object.hasOwn(variablesSchema.shape, name);

/** The environment, and `.env` for what that leaves unset. */
export function readVariables(environment: NodeJS.ProcessEnv, envFile: string): z.output<typeof variablesSchema> {
  const given = new Map<string, string>();
  for (const [name, value] of Object.entries(environment)) {
    if (CLIENT_NAMES.includes(name)) continue;
    if (value?.trim() && (name.startsWith('BERTH_') || isOwn(name))) given.set(name, value.trim());
  }
  const lines = addFromFile(given, environment, envFile);
  for (const name of PROXY_NAMES.filter(isOwn)) {
    const value = environment[name.toLowerCase()]?.trim();
    if (value && !given.has(name)) given.set(name, value);
  }
  for (const [name, value] of given) if (/_(DIR|CONFIG)$/.test(name)) given.set(name, withHome(value));
  return checkSettings(variablesSchema, Object.fromEntries(given), ([name]) => {
    const line = lines.get(String(name));
    return line ? `${envFile}:${line}` : 'In the environment';
  });
}

/**
 * Adds the values of the file, and returns the line of each one in force, even if Compose also put it in the
 * environment.
 */
function addFromFile(given: Map<string, string>, environment: NodeJS.ProcessEnv, file: string): Map<string, number> {
  const { assignments, unreadable: problems } = parseEnvFile(readSettingsFile(file) ?? '');
  const names = new Set([...given.keys(), ...assignments.map(({ name }) => name)]);
  const earlier = new Map<string, { line: number; value: string | undefined }>();
  const lines = new Map<string, number>();
  for (const assignment of assignments) {
    const { line } = assignment;
    const name = PROXY_NAMES.find((each) => each.toLowerCase() === assignment.name) ?? assignment.name;
    const value = expand(assignment, (other) => environment[other] ?? earlier.get(other)?.value)?.trim();
    if (value === '') continue;
    const twin = earlier.get(name);
    earlier.set(name, { line, value });
    const problem = wrongName(name, names) ?? wrongValue(assignment, twin?.value === value ? undefined : twin?.line);
    if (problem) problems.push({ line, message: `${name}: ${problem}` });
    // The profile must be spelled exactly: Compose copies it into BERTH_INGRESS, and otherwise silently starts no
    // tunnel.
    const isProfile = name === 'COMPOSE_PROFILES' && value !== undefined && value === given.get('BERTH_INGRESS');
    if (isProfile && !INGRESSES.some((ingress) => ingress === value))
      problems.push({ line, message: `${name}: expected one of ${INGRESSES.join(', ')}, in lower case.` });
    if (!isOwn(name)) continue;
    if (value === undefined && !given.has(name))
      problems.push({
        line,
        message: `${name}: its $ names a variable that is not set. Single quotes keep a $ as it is.`,
      });
    if (value !== undefined && !given.has(name)) given.set(name, value);
    if (given.get(name) === value) lines.set(name, line);
  }
  if (problems.length > 0)
    refuse(problems.sort((a, b) => a.line - b.line).map(({ line, message }) => `${file}:${line}: ${message}`));
  return lines;
}

/** Other programs' variables may share the file, so only a name that looks meant for Berth is wrong. */
function wrongName(name: string, namesInUse: Set<string>): string | undefined {
  const known = [...Object.keys(variablesSchema.shape), ...COMPOSE_NAMES];
  if (known.includes(name)) return undefined;
  const successor = BRIDGE_NAMES.get(name);
  if (successor && !namesInUse.has(successor))
    return `this is notion-cowork-bridge's setting. Berth's is ${successor}.`;
  const upper = name.toUpperCase();
  const isMeant = (each: string): boolean => !each.endsWith('_PROXY') && distance(upper, each) <= TYPING_MISTAKES;
  return /^BERTH[_.-]/.test(upper) || known.some(isMeant) ? unknownName(name, known) : undefined;
}

function wrongValue({ name, line, lastLine }: Assignment, otherLine: number | undefined): string | undefined {
  if (!isOwn(name) && !COMPOSE_NAMES.includes(name)) return undefined;
  if (lastLine > line) return `its quote runs on to line ${lastLine}. Close it on the same line.`;
  return otherLine ? `line ${otherLine} gives it another value. Remove one of the two.` : undefined;
}
