import { z } from 'zod';
import { namedImages, permitsImage } from '../../../kernel/settings/images.ts';
import type { Settings } from '../../../kernel/settings/settings.ts';
import { NETWORK_MODES } from '../../../kernel/settings/workspaces.ts';
import type { RuntimeDescription } from '../../../kernel/workspaces/runtime.ts';
import type { Definition } from './definition.ts';

const NARROWEST_FIRST = ['none', 'allowlist', 'public', 'full'] as const;

export const choices = z.object({
  images: z.array(z.string()).describe('Whole names, and starts of names that end in `*`.'),
  networks: z.array(z.enum(NETWORK_MODES)),
  root: z.boolean(),
});
type Choices = z.output<typeof choices>;

/** An owner may choose no more than the configuration itself gives some workspace or template. */
export function choicesIn(configuration: Settings, { isolation, grantsRoot }: RuntimeDescription): Choices {
  const entries = [...Object.values(configuration.workspaces), ...Object.values(configuration.templates)];
  const modes = [configuration.BERTH_NETWORK, ...entries.flatMap(({ network }) => network ?? [])];
  const widest = Math.max(...modes.map((mode) => NARROWEST_FIRST.indexOf(mode)));
  const images = [...new Set([...namedImages(configuration), ...configuration.images])];
  return {
    images: isolation === 'container' ? images : [],
    networks: isolation === 'none' ? [] : NARROWEST_FIRST.slice(0, widest + 1),
    root: Boolean(grantsRoot) && (configuration.BERTH_ROOT || entries.some(({ root }) => root)),
  };
}

/** Why the configuration does not permit a template, if it does not. */
export function refusalOf(
  { image, network, root }: Definition,
  configuration: Settings,
  runtime: RuntimeDescription,
): string | undefined {
  const permitted = choicesIn(configuration, runtime);
  if (image !== undefined && runtime.isolation !== 'container')
    return `The \`${runtime.name}\` runtime runs no images. Leave the image out.`;
  if (image !== undefined && !permitsImage(image, configuration))
    return `The image ${image} is not permitted. The operator can add it to \`images\` in the configuration.`;
  if (network && !permitted.networks.includes(network))
    return `The network mode ${network} is not permitted. Leave it out${permitted.networks.length > 0 ? `, or choose one of ${permitted.networks.join(', ')}` : ''}.`;
  if (root && !permitted.root)
    return 'Root is not permitted. It needs the `docker` runtime, and BERTH_ROOT or a configured workspace or template with `root`.';
  return undefined;
}
