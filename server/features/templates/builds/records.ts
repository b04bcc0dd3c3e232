import type { Database, Statement } from '../../../kernel/store/database.ts';
import type { Recipe } from '../recipe.ts';
import type { Revision } from '../repository.ts';

export const BUILD_STATES = ['queued', 'running', 'ready', 'failed'] as const;
export const BUILD_REASONS = ['first', 'template', 'locks', 'request', 'retry', 'lost'] as const;
export type BuildReason = (typeof BUILD_REASONS)[number];

const KEPT_BUILDS = 10;

interface BuildFacts {
  state: (typeof BUILD_STATES)[number];
  reason: BuildReason;
  recipe?: Recipe;
  revision?: Revision;
  bytes?: number;
  failure?: string;
  startedAt?: number;
  finishedAt?: number;
}

export interface Build extends BuildFacts {
  id: number;
  template: string;
  /** The spare that holds its files, for as long as they are kept. */
  workspaceId: string | null;
}

type Row = Pick<Build, 'id' | 'template' | 'workspaceId'> & { record: string };

export const isOver = ({ state }: Build): boolean => state === 'ready' || state === 'failed';

export class BuildRecords {
  private readonly select: Statement<[string], Row>;

  constructor(private readonly database: Database) {
    this.select = database.prepare(
      'SELECT id, template, workspace_id AS workspaceId, record FROM template_builds WHERE template = ? ORDER BY id DESC',
    );
  }

  /** Latest first. */
  of(template: string): Build[] {
    return this.select.all(template).map(({ record, ...row }) => ({ ...(JSON.parse(record) as BuildFacts), ...row }));
  }

  templates(): string[] {
    return this.database.prepare<[], string>('SELECT DISTINCT template FROM template_builds').pluck().all();
  }

  outputOf({ id }: Build): string {
    return (
      this.database.prepare<[number], string>('SELECT output FROM template_builds WHERE id = ?').pluck().get(id) ?? ''
    );
  }

  /** Old builds make way for it, except one whose files are still kept. */
  queue(template: string, reason: BuildReason): void {
    const record = JSON.stringify({ state: 'queued', reason } satisfies BuildFacts);
    this.database.prepare('INSERT INTO template_builds (template, record) VALUES (?, ?)').run(template, record);
    for (const build of this.of(template).slice(KEPT_BUILDS)) if (!build.workspaceId) this.remove(build);
  }

  /** `alongside` runs in the same transaction. */
  save({ id, template: _template, workspaceId, ...facts }: Build, output = '', alongside?: () => void): void {
    this.database.transaction(() => {
      this.database
        .prepare('UPDATE template_builds SET workspace_id = ?, record = ?, output = ? WHERE id = ?')
        .run(workspaceId, JSON.stringify(facts), output, id);
      alongside?.();
    })();
  }

  remove({ id }: Build): void {
    this.database.prepare('DELETE FROM template_builds WHERE id = ?').run(id);
  }
}
