import { Masker } from './masker.ts';

/** Knows the stored secrets. */
export interface SecretSource {
  all(): Masker;
  /** Only those that the workspace has. */
  of(workspaceId: string): Masker;
}

const NOTHING = new Masker([]);

/**
 * Takes stored secrets out of text that leaves the server. The kernel applies it to a daemon's replies, a call's result,
 * the API's replies and the audit log, so a feature needs it only for text that it cuts, stores or sends elsewhere.
 */
export class Masking {
  private source: SecretSource = { all: () => NOTHING, of: () => NOTHING };

  use(source: SecretSource): void {
    this.source = source;
  }

  /** For people and logs: masks every stored secret. */
  readonly text = (text: string): string => this.source.all().text(text);

  json<Value>(value: Value): Value {
    return this.source.all().json(value);
  }

  /** As `json`, for a value that may be large. */
  jsonInTurns<Value>(value: Value): Promise<Value> {
    return this.source.all().jsonInTurns(value);
  }

  /** For agents: masks only the workspace's own secrets, since masking another would confirm a guess at it. */
  inWorkspace(id: string): Masker {
    return this.source.of(id);
  }
}
