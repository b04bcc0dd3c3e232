import type { Settings } from '../../kernel/settings/settings.ts';
import type { Runtime } from '../../kernel/workspaces/runtime.ts';
import { OperatorError } from '../../lib/operator-error.ts';

/** A runtime that cannot contain root refuses the setting, since ignoring it would only fail later, inside a workspace. */
export function refuseUngrantedRoot({ description }: Runtime, settings: Settings): void {
  if (description.grantsRoot) return;
  const asking = (['workspaces', 'templates'] as const).flatMap((section) =>
    Object.entries(settings[section]).flatMap(([name, { root }]) => (root ? `${section}.${name}.root` : [])),
  );
  if (settings.BERTH_ROOT) asking.unshift('BERTH_ROOT');
  if (asking.length === 0) return;
  const alternative = description.isolation === 'container' ? 'an `image` of your own' : "this machine's own packages";
  throw new OperatorError(
    `${asking.join(', ')}: the \`${description.name}\` runtime gives no workspace root. Take the setting out, and use ${alternative} or a package manager that needs no root. Or run Berth on Docker.`,
  );
}
