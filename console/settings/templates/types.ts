import type { Reply } from '../../api/types.ts';

type Managed = Reply<'GET', '/api/managed-templates'>;

export type Choices = Managed['choices'];
export type TemplateView = Managed['templates'][number];
export type BuildView = NonNullable<TemplateView['latestBuild']>;
export type Definition = NonNullable<TemplateView['definition']>;
