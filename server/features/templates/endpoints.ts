import { z } from 'zod';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import { defineEndpoints, endpoint } from '../../kernel/http/endpoint.ts';
import type { Member } from '../../kernel/identity/caller.ts';
import type { Settings } from '../../kernel/settings/settings.ts';
import { type TemplateSettings, workspaceName } from '../../kernel/settings/workspaces.ts';
import type { Workspaces } from '../../kernel/workspaces/workspaces.ts';
import type { GitReaders } from '../git/public.ts';
import type { Builder } from './builds/builder.ts';
import type { Builds } from './builds/builds.ts';
import type { BuildRecords } from './builds/records.ts';
import type { Pool } from './pool.ts';
import { addressOf, isPrepared, repositoryOf } from './recipe.ts';
import { choices, choicesIn } from './saved/choices.ts';
import { type Definition, definitionFields } from './saved/definition.ts';
import { noSuchTemplate, type SavedTemplate, type SavedTemplates } from './saved/store.ts';
import { buildView, type TemplateView, templateView, viewOfBuild } from './views.ts';

interface Dependencies {
  settings: Settings;
  workspaces: Workspaces;
  gitReaders: GitReaders;
  saved: SavedTemplates;
  records: BuildRecords;
  builder: Builder;
  builds: Builds;
  pool: Pool;
}

const name = workspaceName;

export const templateEndpoints = defineEndpoints((deps: Dependencies) => {
  const { settings, workspaces, saved, records, builder, builds, pool } = deps;

  function offered(name: string): TemplateSettings {
    if (!Object.hasOwn(settings.templates, name)) throw noSuchTemplate(name);
    return settings.templates[name] as TemplateSettings;
  }

  function viewOfOffered(name: string): TemplateView {
    const template = offered(name);
    const latest = isPrepared(template) ? builds.latest(name) : undefined;
    const good = builds.good(name);
    return {
      name,
      description: template.description ?? null,
      repository: addressOf(template) ?? null,
      definition: saved.isConfigured(name) ? null : (saved.find(name)?.definition ?? null),
      problem: pool.problemOf(name) ?? null,
      prepared: isPrepared(template),
      latestBuild: latest ? viewOfBuild(latest) : null,
      goodBuild: good ? viewOfBuild(good) : null,
      pool: { ready: good ? pool.readyCopies(name, template, good).length : 0, wanted: template.pool },
    };
  }

  const viewOfRefused = ({ name, definition, problem }: SavedTemplate): TemplateView => ({
    name,
    description: definition.description ?? null,
    repository: addressOf(definition) ?? null,
    definition,
    problem: `It is not offered. ${problem}`,
    prepared: false,
    latestBuild: null,
    goodBuild: null,
    pool: { ready: 0, wanted: 0 },
  });

  /** Another owner's connection may stay only with the repository that they named it for. */
  function checkConnection(definition: Definition, earlier: Definition | undefined, member: Member): void {
    const { git_connection: connection, prebuild, pool: size } = definition;
    if (connection === undefined) return;
    const url = repositoryOf(definition)?.url;
    if (!url || !(prebuild || size))
      throw new BerthError('E_INVALID_ARGUMENT', 'A git connection is for building, so it needs git_url and prebuild.');
    const isAsItWas = earlier?.git_connection === connection && repositoryOf(earlier)?.url === url;
    if (!isAsItWas && !connection.startsWith(`${member.name}/`)) {
      throw new BerthError(
        'E_DENIED',
        `Name one of your own git connections, as ${member.name}/<connection>. Nothing was saved.`,
      );
    }
    deps.gitReaders.check(connection, url);
  }

  return [
    endpoint({
      method: 'GET',
      path: '/api/managed-templates',
      access: 'owner',
      summary: 'Every template with its builds and pool, and what the configuration permits in a new one',
      input: {},
      output: z.object({ templates: z.array(templateView), choices }),
      maskedFields: [],
      handle: () => ({
        templates: [
          ...Object.keys(settings.templates).map(viewOfOffered),
          ...saved
            .all()
            .filter(({ problem }) => problem)
            .map(viewOfRefused),
        ],
        choices: choicesIn(saved.configuration, workspaces.runtime.description),
      }),
    }),
    endpoint({
      method: 'PUT',
      path: '/api/templates/:name',
      access: 'owner',
      summary: 'Make a template, or replace one that is not from the configuration file',
      input: { name, ...definitionFields },
      output: templateView,
      maskedFields: [],
      handle({ name, ...definition }, { member }) {
        const earlier = saved.find(name)?.definition;
        checkConnection(definition, earlier, member);
        for (const each of definition.members ?? [])
          if (!earlier?.members?.includes(each)) workspaces.records.memberNamed(each);
        saved.save(name, definition);
        builds.review();
        return viewOfOffered(name);
      },
    }),
    endpoint({
      method: 'DELETE',
      path: '/api/templates/:name',
      access: 'owner',
      summary: 'Remove a template, with its builds and pool. Its workspaces stay',
      input: { name },
      output: z.object({ name: z.string() }),
      maskedFields: [],
      handle({ name }) {
        saved.remove(name);
        builds.review();
        return { name };
      },
    }),
    endpoint({
      method: 'GET',
      path: '/api/templates/:name/builds',
      access: 'owner',
      summary: "A template's last builds, latest first, with what each has printed",
      input: { name, limit: z.coerce.number().int().min(1).default(10) },
      output: z.object({ builds: z.array(buildView.extend({ output: z.string() })) }),
      handle({ name, limit }) {
        offered(name);
        const latest = records.of(name).slice(0, limit);
        return { builds: latest.map((build) => ({ ...viewOfBuild(build), output: builder.outputOf(build) })) };
      },
    }),
    endpoint({
      method: 'POST',
      path: '/api/templates/:name/builds',
      access: 'owner',
      summary: 'Build a prepared template again, unless a build is under way. Answers at once',
      input: { name },
      output: buildView,
      handle({ name }) {
        if (isPrepared(offered(name))) return viewOfBuild(builds.request(name));
        throw new BerthError('E_CONFLICT', `The template "${name}" has nothing to build. Give it \`prebuild\` first.`);
      },
    }),
  ];
});
