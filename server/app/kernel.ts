import { randomBytes } from 'node:crypto';
import type { Logger } from 'pino';
import { Guard } from '../kernel/access/guard.ts';
import { Pauses } from '../kernel/access/pauses.ts';
import { Addresses } from '../kernel/addresses.ts';
import { auditFolder } from '../kernel/audit/files.ts';
import { AuditLog } from '../kernel/audit/log.ts';
import { Catalog } from '../kernel/calls/catalog.ts';
import { Dispatcher } from '../kernel/calls/dispatcher.ts';
import { KnownIds } from '../kernel/calls/known-ids.ts';
import { Tasks } from '../kernel/calls/tasks.ts';
import { EventLog } from '../kernel/event-log.ts';
import { Events } from '../kernel/events.ts';
import type { Feature } from '../kernel/feature.ts';
import { Credentials } from '../kernel/identity/credentials.ts';
import { Members } from '../kernel/identity/members.ts';
import { Sessions } from '../kernel/identity/sessions.ts';
import { Tokens } from '../kernel/identity/tokens.ts';
import { Masking } from '../kernel/masking/masking.ts';
import { type Database, openDatabase } from '../kernel/store/database.ts';
import { DatabaseSync } from '../kernel/store/database-sync.ts';
import { KeyValueStore } from '../kernel/store/key-value-store.ts';
import { Vault } from '../kernel/store/vault.ts';
import { DiskUse } from '../kernel/workspaces/disk-use.ts';
import { Workspaces } from '../kernel/workspaces/workspaces.ts';
import { MIGRATIONS } from './features.ts';
import { selectRuntime } from './select-runtime.ts';
import type { AppSettings } from './settings/schema.ts';

/** The kernel's services. Only the app knows them all: each part names the few that it uses. */
export interface Kernel {
  settings: AppSettings;
  log: Logger;
  installationId: string;
  database: Database;
  databaseSync: DatabaseSync;
  keyValues: KeyValueStore;
  vault: Vault;
  audit: AuditLog;
  masking: Masking;
  addresses: Addresses;
  members: Members;
  sessions: Sessions;
  tokens: Tokens;
  credentials: Credentials;
  workspaces: Workspaces;
  pauses: Pauses;
  disk: DiskUse;
  guard: Guard;
  catalog: Catalog;
  tasks: Tasks;
  dispatcher: Dispatcher;
  events: Events;
  eventLog: EventLog;
  /** Connections that came in on the control socket, and so are the operator's. */
  controlSockets: WeakSet<object>;
  features(): Feature[];
}

/** The caller has claimed the data folder. */
export async function createKernel(settings: AppSettings, log: Logger): Promise<Kernel> {
  const dataDir = settings.BERTH_DATA_DIR;
  const database = openDatabase(dataDir, MIGRATIONS);
  const databaseSync = new DatabaseSync(database, log);
  const keyValues = new KeyValueStore(database);
  const installationId = keyValues.getOrCreate('installation', () => randomBytes(6).toString('hex'));
  const vault = new Vault(dataDir);
  const events = new Events();
  const eventLog = new EventLog(database, vault, log);
  const audit = new AuditLog(auditFolder(dataDir), settings.BERTH_AUDIT_KEEP_MB * 2 ** 20, log, events);
  const masking = new Masking();

  const addresses = new Addresses(settings, events);
  const members = new Members(database);
  const sessions = new Sessions(database, addresses);
  const tokens = new Tokens(database);
  const credentials = new Credentials(settings, tokens, sessions);
  const workspaces = new Workspaces(
    settings,
    database,
    await selectRuntime(settings, installationId, log),
    masking,
    log,
  );
  // This hook comes first, so that the proxy's variables and secrets win over it.
  workspaces.use({ environment: () => settings.env });
  workspaces.use({ purged: (id) => eventLog.forget(id) });
  const pauses = new Pauses(database, events);
  const disk = new DiskUse({ settings, workspaces });
  const guard = new Guard({ settings, events, credentials, workspaces, pauses, disk });
  const catalog = new Catalog();
  const tasks = new Tasks(database, log);
  const dispatcher = new Dispatcher({
    catalog,
    tasks,
    databaseSync,
    guard,
    knownIds: new KnownIds({ eventLog, events, workspaces, guard }),
    audit,
    masking,
    events,
    log,
    waitMs: settings.BERTH_CALL_WAIT_MS,
  });
  return {
    settings,
    log,
    installationId,
    database,
    databaseSync,
    keyValues,
    vault,
    audit,
    masking,
    addresses,
    members,
    sessions,
    tokens,
    credentials,
    workspaces,
    pauses,
    disk,
    guard,
    catalog,
    tasks,
    dispatcher,
    events,
    eventLog,
    controlSockets: new WeakSet(),
    features: () => [],
  };
}
