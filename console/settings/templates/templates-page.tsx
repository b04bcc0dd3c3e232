import { Badge, Button, Menu } from '@mantine/core';
import { IconPencil, IconPlus, IconRefresh, IconTemplate, IconTrash } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { useAction, useApi } from '../../api/queries.ts';
import { api } from '../../api/request.ts';
import { confirm, openDialog } from '../../components/dialogs.tsx';
import { MoreMenu, Page, Row, Rows } from '../../components/layout.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { Time } from '../../components/time.tsx';
import { BuildBadge, Builds, isUnderWay } from './builds.tsx';
import { TemplateForm } from './template-form.tsx';
import type { Choices, TemplateView } from './types.ts';

const REFRESH_MS = 2000;

function warningOf({ problem, latestBuild, goodBuild }: TemplateView): string | undefined {
  const meanwhile = goodBuild ? 'copies of the last good build' : 'set up afresh';
  const failure = latestBuild?.failure && `${latestBuild.failure.replace(/\.$/, '')}. New workspaces are ${meanwhile}.`;
  return [failure && `The build failed: ${failure}`, problem].filter(Boolean).join('\n') || undefined;
}

function TemplateRow({ template, choices }: { template: TemplateView; choices: Choices }): ReactNode {
  const { name, description, repository, definition, prepared, latestBuild, goodBuild, pool } = template;
  const watch = (): void => openDialog(`Builds of ${name}`, <Builds name={name} />, 'xl');
  const rebuild = useAction(() => api('POST', '/api/templates/:name/builds', { name }), { onSuccess: watch });
  const edit = (): void => openDialog(`Edit ${name}`, <TemplateForm template={template} choices={choices} />, 'lg');
  const remove = (): void =>
    confirm(`Remove ${name}?`, 'Its builds and its pool go too. The workspaces that were made from it stay.', {
      submit: 'Remove',
      act: () => api('DELETE', '/api/templates/:name', { name }),
      done: `Removed ${name}`,
    });
  const facts = [description, repository, pool.wanted > 0 && `${pool.ready} of ${pool.wanted} running`].filter(Boolean);
  return (
    <Row
      title={name}
      badges={
        <>
          {latestBuild && <BuildBadge build={latestBuild} />}
          {!definition && <Badge color="gray">From the configuration</Badge>}
        </>
      }
      detail={
        <>
          {facts.join(' · ')}
          {goodBuild?.finishedAt && (
            <>
              {facts.length > 0 ? ' · built' : 'Built'} <Time at={goodBuild.finishedAt} />
            </>
          )}
        </>
      }
      warning={warningOf(template)}
    >
      {prepared && (
        <Button variant="default" onClick={watch}>
          Builds
        </Button>
      )}
      {(prepared || definition) && (
        <MoreMenu subject={name}>
          {prepared && (
            <Menu.Item
              leftSection={<IconRefresh size={16} />}
              disabled={isUnderWay(latestBuild)}
              onClick={() => rebuild.mutate()}
            >
              Build again
            </Menu.Item>
          )}
          {definition && (
            <>
              <Menu.Item leftSection={<IconPencil size={16} />} onClick={edit}>
                Edit
              </Menu.Item>
              <Menu.Item color="red" leftSection={<IconTrash size={16} />} onClick={remove}>
                Remove
              </Menu.Item>
            </>
          )}
        </MoreMenu>
      )}
    </Row>
  );
}

export function TemplatesPage(): ReactNode {
  const list = useApi('/api/managed-templates', {}, { refetchInterval: REFRESH_MS });
  const { data } = list;
  const create = (): void =>
    data &&
    openDialog(
      'New template',
      <TemplateForm choices={data.choices} taken={data.templates.map(({ name }) => name)} />,
      'lg',
    );
  const action = (
    <Button leftSection={<IconPlus size={16} />} disabled={!data} onClick={create}>
      New template
    </Button>
  );
  return (
    <Page
      title="Templates"
      about="What new workspaces are made from. A prepared one is set up once, and its workspaces are copies."
      actions={action}
    >
      <Loaded query={list}>
        {({ templates, choices }) =>
          templates.length === 0 ? (
            <Empty icon={IconTemplate} title="No templates">
              Name a repository and its install command, and agents get workspaces with the dependencies in place.
            </Empty>
          ) : (
            <Rows>
              {templates.map((template) => (
                <TemplateRow
                  key={`${template.name} ${Boolean(template.definition)}`}
                  template={template}
                  choices={choices}
                />
              ))}
            </Rows>
          )
        }
      </Loaded>
    </Page>
  );
}
