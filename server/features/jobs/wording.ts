import type { JobView, RunView } from './views.ts';

/** When a job runs, in a few words. */
export function describeCauses({ cron, timezone, trigger }: JobView): string {
  return [cron && `${cron} (${timezone})`, trigger && 'by its URL'].filter(Boolean).join(', and ') || 'on request';
}

export function describeRun({ status, cause, queuedAt, startedAt, outcome, processId, pageUrl }: RunView): string {
  const details = [outcome, pageUrl, processId && `[process ${processId}]`].filter(Boolean).join(' ');
  return `${(startedAt ?? queuedAt).slice(0, 19)}Z ${status} (${cause})${details && `: ${details}`}`;
}

export function describeJob(job: JobView): string {
  const { name, command, cwd, nextRun, url, publish, pageTitle, savedBy, problem, queued, runs } = job;
  const details = [
    `Runs: ${describeCauses(job)}${nextRun ? `; next at ${nextRun}` : ''}. Saved by ${savedBy}.`,
    url && `URL, to POST to and keep secret: ${url}`,
    publish && `Publishes ${publish} to "${pageTitle}".`,
    problem,
    queued > 1 && `${queued} runs are queued.`,
    ...runs.map(describeRun),
  ];
  return [`${name}: ${command}${cwd ? ` (in ${cwd})` : ''}`, ...details.filter(Boolean)].join('\n  ');
}
