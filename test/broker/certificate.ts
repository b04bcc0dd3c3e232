/** A shell command that writes `key.pem` and `cert.pem`. */
export const CERTIFICATE = `openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=api.test \
  -addext subjectAltName=DNS:api.test,DNS:other.test -keyout key.pem -out cert.pem`;
