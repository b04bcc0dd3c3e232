const WELL_KNOWN =
  /^((api\.|uploads\.)?github\.com|.+\.ghe\.com|gitlab\.com|codeberg\.org|gitea\.com|(api\.)?bitbucket\.org)$/;

/** The hosts at which a token could change a repository without passing the push rules. */
export class Forges {
  private readonly sources: (() => string[])[] = [];

  add(origins: () => string[]): void {
    this.sources.push(origins);
  }

  /** Goes by the name alone, since one forge may answer on several ports. */
  includes(origin: string): boolean {
    const { hostname } = new URL(origin);
    const added = this.sources.flatMap((origins) => origins());
    return WELL_KNOWN.test(hostname) || added.some((each) => URL.parse(each)?.hostname === hostname);
  }
}
