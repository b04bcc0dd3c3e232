import type { lspOperations } from '../../protocol/lsp.ts';
import type { DaemonContext } from '../context.ts';
import type { Handlers } from '../handlers.ts';
import type { Sessions } from './sessions.ts';

/** Everything behind these is loaded on first use. */
export function lspHandlers(context: DaemonContext): Handlers<typeof lspOperations> {
  let loading: Promise<Sessions> | undefined;
  function sessions(): Promise<Sessions> {
    loading ??= import('./sessions.ts').then(({ Sessions }) => new Sessions(context));
    return loading;
  }
  return {
    'lsp.query': async (input) => {
      const { query } = await import('./query.ts');
      return (await sessions()).use(input, async (subject) => {
        const answer = await query(context, subject, input.action);
        if (input.action !== 'references') return answer;
        return { ...answer, alsoNamedIn: (await subject.session.project.mentions(subject.name().word)).foreign };
      });
    },
    'lsp.rename': async (input, { signal }) => {
      const { rename } = await import('./rename.ts');
      return (await sessions()).use(input, (subject) => rename(context, subject, input.newName, signal));
    },
    'lsp.sessions': async () => ({ sessions: (await loading)?.list() ?? [] }),
  };
}
