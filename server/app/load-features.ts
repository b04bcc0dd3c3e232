import type { Feature } from '../kernel/feature.ts';
import type { Intersection } from '../lib/types.ts';
import { FEATURES } from './features.ts';
import type { Kernel } from './kernel.ts';

type Loader<Manifest> = Manifest extends { load(): Promise<infer Create> } ? Create : never;
type Creator = Loader<(typeof FEATURES)[number]>;

/** Any one of the features, with the exact types of its tools and endpoints. */
export type LoadedFeature = ReturnType<Creator>;

type Provided = Intersection<
  LoadedFeature extends infer Each ? (Each extends { provides: infer Services } ? Services : never) : never
>;

/** Makes each feature from the kernel's services and those of earlier features. The compiler checks that each gets all that it names. */
export async function loadFeatures(kernel: Kernel): Promise<Feature[]> {
  const creators: (((services: Kernel & Provided) => Feature) | undefined)[] = await Promise.all(
    FEATURES.map((manifest) => ('load' in manifest ? manifest.load() : undefined)),
  );
  const services = { ...kernel } as Kernel & Provided;
  const features: Feature[] = [];
  services.features = () => features;
  for (const create of creators.filter((each) => each !== undefined)) {
    const feature = create(services);
    Object.assign(services, feature.provides);
    features.push(feature);
  }
  return features;
}
