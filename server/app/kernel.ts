import { randomBytes } from 'node:crypto';
import { EventEmitter } from 'node:events';
import type { Logger } from 'pino';
import { Addresses } from '../kernel/addresses.ts';
import { auditFolder } from '../kernel/audit/files.ts';
import { AuditLog } from '../kernel/audit/log.ts';
import { Catalog } from '../kernel/calls/catalog.ts';
import { Dispatcher } from '../kernel/calls/dispatcher.ts';
import { Tasks } from '../kernel/calls/tasks.ts';
import type { Member } from '../kernel/identity/caller.ts';
import { Credentials } from '../kernel/identity/credentials.ts';
import { Members } from '../kernel/identity/members.ts';
import { Sessions } from '../kernel/identity/sessions.ts';
import { Tokens } from '../kernel/identity/tokens.ts';
import { Masks } from '../kernel/masking/masking.ts';
import { type Database, openDatabase } from '../kernel/store/database.ts';
import { Facts } from '../kernel/store/key-value-store.ts';
import { Vault } from '../kernel/store/vault.ts';
import { Workspaces } from '../kernel/workspaces/workspaces.ts';
import { selectRuntime } from './select-runtime.ts';
import type { Settings } from './settings/schema.ts';

interface Events {
  /** A credential was revoked or narrowed, or a workspace unshared: whatever holds a stream open checks its holder again. */
  accessChanged: [];
  /** Their row is gone already, with whatever cascades from it. */
  memberRemoved: [Member];
}

/** What every feature builds on. */
export interface Core {
  settings: Settings;
  log: Logger;
  installationId: string;
  database: Database;
  facts: Facts;
  vault: Vault;
  audit: AuditLog;
  masks: Masks;
  addresses: Addresses;
  members: Members;
  sessions: Sessions;
  tokens: Tokens;
  credentials: Credentials;
  workspaces: Workspaces;
  catalog: Catalog;
  tasks: Tasks;
  dispatcher: Dispatcher;
  events: EventEmitter<Events>;
  /** Connections that came in on the control socket, and so are the operator's. */
  controlSockets: WeakSet<object>;
}

/** The caller has claimed the data folder. */
export async function createCore(settings: Settings, log: Logger): Promise<Core> {
  const dataDir = settings.BERTH_DATA_DIR;
  const database = openDatabase(dataDir);
  const facts = new Facts(database);
  const installationId = facts.getOrMake('installation', () => randomBytes(6).toString('hex'));
  const vault = new Vault(dataDir);
  const audit = new AuditLog(auditFolder(dataDir), settings.BERTH_AUDIT_KEEP_MB * 2 ** 20, log);
  const masks = new Masks();
  const events = new EventEmitter<Events>().setMaxListeners(0);
  const addresses = new Addresses(settings);
  const members = new Members(database);
  const sessions = new Sessions(database, addresses);
  const tokens = new Tokens(database);
  const credentials = new Credentials(settings, tokens, sessions);
  const workspaces = new Workspaces(settings, database, await selectRuntime(settings, installationId, log), log);
  const catalog = new Catalog();
  const tasks = new Tasks(database, log);
  const dispatcher = new Dispatcher({
    catalog,
    tasks,
    workspaces,
    audit,
    masks,
    log,
    waitMs: settings.BERTH_CALL_WAIT_MS,
  });
  return {
    settings,
    log,
    installationId,
    database,
    facts,
    vault,
    audit,
    masks,
    addresses,
    members,
    sessions,
    tokens,
    credentials,
    workspaces,
    catalog,
    tasks,
    dispatcher,
    events,
    controlSockets: new WeakSet(),
  };
}
