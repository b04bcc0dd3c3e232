import { BerthError } from '../../../../sandbox-image/protocol/errors.ts';
import type { Settings } from '../../../kernel/settings/settings.ts';
import { defaultTemplateSettings, type TemplateSettings } from '../../../kernel/settings/workspaces.ts';
import type { Database } from '../../../kernel/store/database.ts';
import type { Workspaces } from '../../../kernel/workspaces/workspaces.ts';
import { refusalOf } from './choices.ts';
import type { Definition } from './definition.ts';

const MOST_TEMPLATES = 100;

interface Dependencies {
  settings: Settings;
  database: Database;
  workspaces: Workspaces;
}

export interface SavedTemplate {
  name: string;
  definition: Definition;
  /** Why it is not offered: the configuration has changed since it was saved. */
  problem?: string;
}

/** The templates that owners have made. Those that the configuration permits join its own in `settings.templates`. */
export class SavedTemplates {
  private configured: Settings['templates'] = {};

  constructor(private readonly deps: Dependencies) {
    this.followConfiguration();
    // These were admitted before their templates were known.
    const { workspaces, settings } = deps;
    const isSaved = (name: string): boolean => Object.hasOwn(settings.templates, name) && !this.isConfigured(name);
    for (const record of workspaces.records.inState('ready'))
      if (record.template && isSaved(record.template)) workspaces.admit(record);
  }

  /** The settings as the operator wrote them. */
  get configuration(): Settings {
    return { ...this.deps.settings, templates: this.configured };
  }

  /** Call it when `settings.templates` has been read from the file. */
  followConfiguration(): void {
    this.configured = this.deps.settings.templates;
    this.merge();
  }

  isConfigured(name: string): boolean {
    return Object.hasOwn(this.configured, name);
  }

  all(): SavedTemplate[] {
    return this.deps.database
      .prepare<[], { name: string; definition: string }>('SELECT name, definition FROM saved_templates ORDER BY name')
      .all()
      .map(({ name, definition: text }) => {
        const definition: Definition = JSON.parse(text);
        return { name, definition, problem: this.problemWith(name, definition) };
      });
  }

  find(name: string): SavedTemplate | undefined {
    return this.all().find((each) => each.name === name);
  }

  save(name: string, definition: Definition): void {
    const problem = this.problemWith(name, definition);
    if (problem) throw new BerthError('E_DENIED', `${problem} Nothing was saved.`);
    if (this.all().filter((each) => each.name !== name).length >= MOST_TEMPLATES)
      throw new BerthError('E_TOO_LARGE', `Berth stores at most ${MOST_TEMPLATES} templates. Remove one first.`);
    this.deps.database
      .prepare('INSERT OR REPLACE INTO saved_templates VALUES (?, ?)')
      .run(name, JSON.stringify(definition));
    this.merge();
  }

  remove(name: string): void {
    const { changes } = this.deps.database.prepare('DELETE FROM saved_templates WHERE name = ?').run(name);
    if (changes === 0) {
      throw this.isConfigured(name)
        ? new BerthError('E_DENIED', `The configuration file has the template "${name}". Remove it there.`)
        : noSuchTemplate(name);
    }
    this.merge();
  }

  private problemWith(name: string, definition: Definition): string | undefined {
    if (this.isConfigured(name))
      return `The configuration file has a template "${name}". Change it there, or choose another name.`;
    return refusalOf(definition, this.configuration, this.deps.workspaces.runtime.description);
  }

  private merge(): void {
    const { settings } = this.deps;
    const offered = this.all().flatMap(({ name, definition, problem }): [string, TemplateSettings][] =>
      problem ? [] : [[name, { ...defaultTemplateSettings(settings), ...definition }]],
    );
    settings.templates = { ...this.configured, ...Object.fromEntries(offered) };
  }
}

export function noSuchTemplate(name: string): BerthError {
  return new BerthError('E_NOT_FOUND', `There is no template "${name}". \`berth template list\` shows them.`);
}
