const REDACTED = '[redacted]';

/** A value that is written out, and is not a variable, a template, a call or a path in an object. */
const LITERAL = String.raw`(?![\w.]{0,100}[([]|process\.env)[\w+/.~@!#^*-][\w+/.~@!#^*=:-]{5,}`;

const CREDENTIALS: [RegExp, string][] = [
  [
    /\b(?:gh[pousr]_\w{30,}|github_pat_\w{30,}|(?:npm|ntn)_[A-Za-z0-9]{30,}|AKIA[A-Z0-9]{16}\b|eyJ[\w-]{10,2000}\.eyJ[\w.-]{10,})/g,
    REDACTED,
  ],
  // Names can begin with these prefixes too, so the rest has to look random.
  [
    /\b(?:glpat-|sk-|[sr]k_live_|xox[abprs]-|secret_|berth_)(?=[\w-]{0,100}[A-Z])(?=[\w-]{0,100}[a-z])[\w-]{20,}/g,
    REDACTED,
  ],
  [/-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?=\s|\\n)[\s\S]*?(?:-----END [A-Z ]{0,20}PRIVATE KEY-----|$)/g, REDACTED],
  [/(\bAuthorization["']?:\s?["']?(?:Bearer|Basic|token) )[\w.~+/=-]{8,}/gi, `$1${REDACTED}`],
  [/(:\/\/[^\s/@:]{0,100}:)(?![$<{%])[^\s/@]{1,300}@/g, `$1${REDACTED}@`],
  [new RegExp(`((?:PASSWORD|SECRET|TOKEN|(?:API|ACCESS|SECRET)_KEY)=["']?)${LITERAL}`, 'g'), `$1${REDACTED}`],
  [new RegExp(`(--(?:password|token|secret|api-key)[ =]["']?)${LITERAL}`, 'g'), `$1${REDACTED}`],
  [/(\bcurl\b[^|;&]{0,300}\s(?:-u|--user) ["']?[^\s:]{1,100}:)(?!\$)[^\s"']+/g, `$1${REDACTED}`],
];

/**
 * Takes out what is unmistakably a credential, and leaves code that only speaks of one. It is for people who review what
 * was written. The audit log, which is kept, takes out more.
 */
export function redactCredentials(text: string): string {
  return CREDENTIALS.reduce((clean, [pattern, replacement]) => clean.replace(pattern, replacement), text);
}
