export function isLoopback(hostname: string): boolean {
  return /^(localhost|127(\.\d+){3}|::1|\[::1\])$/.test(hostname);
}

export function hostnameOf(hostHeader: string | undefined): string {
  return (hostHeader ?? '').replace(/:\d*$/, '').toLowerCase();
}
