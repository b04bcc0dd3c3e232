/** How clients can reach Berth. `isProfile` marks those that a Compose profile of the same name provides. */
export const WAYS = {
  private: { summary: 'from this machine only', isProfile: false, needsUrl: false },
  'quick-tunnel': {
    summary: 'a Cloudflare quick tunnel: no account, and a new address at each start',
    isProfile: true,
    needsUrl: false,
  },
  'named-tunnel': { summary: 'a Cloudflare tunnel on your own domain', isProfile: true, needsUrl: true },
  domain: { summary: "this machine's own domain, on ports 80 and 443", isProfile: true, needsUrl: true },
  proxy: { summary: 'your own ingress: ngrok, Tailscale Funnel or a proxy', isProfile: false, needsUrl: true },
};

export type Way = keyof typeof WAYS;
