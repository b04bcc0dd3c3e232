/** The build writes it into the console's page, and the server replaces it in each reply. */
export const NONCE_PLACEHOLDER = '__CSP_NONCE__';
