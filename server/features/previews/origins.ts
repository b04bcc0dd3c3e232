import { createHmac } from 'node:crypto';
import { BerthError } from '../../../sandbox-image/protocol/errors.ts';
import type { Addresses } from '../../kernel/addresses.ts';
import { isLoopback } from '../../lib/network/hostnames.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import type { PreviewsSettings } from './settings.ts';

const LOCAL_PATTERN = '*.localhost';
const LABEL = /^\d{1,5}-[\da-f]{12}/;

interface Dependencies {
  settings: PreviewsSettings;
  installationId: string;
  addresses: Addresses;
}

/**
 * Where previews are served: each app on its own hostname or, without a wildcard domain, one at a time on a shared one.
 */
export class PreviewOrigins {
  constructor(private readonly deps: Dependencies) {
    const { BERTH_PREVIEW_URL: url, BERTH_PREVIEW_DOMAIN: domain } = deps.settings;
    if (url && domain) throw new OperatorError('BERTH_PREVIEW_URL: BERTH_PREVIEW_DOMAIN is set too. Remove one.');
    if (url && deps.addresses.answersTo(new URL(url).host)) {
      throw new OperatorError(
        "BERTH_PREVIEW_URL: previews need a hostname that is not one of Berth's own, since cookies ignore ports.",
      );
    }
  }

  /** The origin that apps share, one at a time, if previews are served that way. */
  get shared(): string | undefined {
    const { settings, addresses } = this.deps;
    return settings.BERTH_PREVIEW_DOMAIN ? undefined : (settings.BERTH_PREVIEW_URL ?? addresses.previewUrl);
  }

  owns(hostname: string): boolean {
    const { shared, deps } = this;
    if (shared) return new URL(shared).hostname === hostname;
    const label = LABEL.exec(hostname)?.[0];
    const pattern = deps.settings.BERTH_PREVIEW_DOMAIN ?? LOCAL_PATTERN;
    return label !== undefined && pattern.replace('*', label) === hostname && !deps.addresses.answersTo(hostname);
  }

  /** The same for every preview of one port, so that its certificate is made once. */
  originFor(workspaceId: string, port: number): string {
    if (this.shared) return this.shared;
    const { addresses, installationId } = this.deps;
    const pattern = this.deps.settings.BERTH_PREVIEW_DOMAIN ?? this.localPattern();
    const onlyHere = pattern.endsWith('.localhost') && !isLoopback(new URL(addresses.publicUrl).hostname);
    const url = new URL(onlyHere ? addresses.localUrl : addresses.publicUrl);
    const digest = createHmac('sha256', installationId).update(`${workspaceId}:${port}`).digest('hex');
    url.hostname = pattern.replace('*', `${port}-${digest.slice(0, 12)}`);
    return url.origin;
  }

  private localPattern(): string {
    const { settings, addresses } = this.deps;
    if (settings.BERTH_INGRESS === 'quick-tunnel') {
      throw new BerthError(
        'E_PREVIEW_UNAVAILABLE',
        "The previews' tunnel is not up yet. Try again shortly; `docker compose logs preview-tunnel` shows the operator why.",
      );
    }
    if (isLoopback(new URL(addresses.publicUrl).hostname)) return LOCAL_PATTERN;
    throw new BerthError(
      'E_PREVIEW_UNAVAILABLE',
      'Previews have no address on this server. The operator can set BERTH_PREVIEW_DOMAIN to a wildcard domain, or BERTH_PREVIEW_URL to a second hostname (docs/guides/previews.md). capture_screenshot works without.',
    );
  }
}
