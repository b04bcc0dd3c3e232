import type { Api } from '../../../client/api.ts';
import { type Finding, failed } from '../../lib/check.ts';
import { type OutputOptions, print, progress } from '../../lib/cli/output.ts';
import { OperatorError } from '../../lib/operator-error.ts';
import type { doctorFeature } from './feature.ts';

export type DoctorEndpoint = ReturnType<typeof doctorFeature>['endpoints'][number];

const LABELS = { ok: 'ok', warning: 'WARN', failed: 'FAIL', skipped: '-' };

export async function doctor(api: Api<DoctorEndpoint>, options: OutputOptions): Promise<void> {
  progress(options, 'Checking…');
  const findings = await collectFindings(api);
  const failures = findings.filter(({ status }) => status === 'failed').length;
  const width = Math.max(...findings.map(({ name }) => name.length));
  const indent = `\n${' '.repeat(width + 8)}`;
  const lines = findings.map(({ name, status, detail, remedy }) => {
    const text = remedy ? `${detail}\n→ ${remedy}` : detail;
    return `${LABELS[status].padEnd(4)}  ${name.padEnd(width)}  ${text.replaceAll('\n', indent)}`;
  });
  const summary = failures === 0 ? 'Nothing failed.' : `Failed: ${failures} of ${findings.length}.`;
  print(options, { healthy: failures === 0, findings }, `${lines.join('\n')}\n\n${summary}`);
  if (failures > 0) process.exitCode = 1;
}

async function collectFindings(api: Api<DoctorEndpoint>): Promise<Finding[]> {
  try {
    const { findings } = await api('POST', '/api/doctor');
    return [{ name: 'settings', status: 'ok', detail: 'they load' }, ...findings];
  } catch (error) {
    if (!(error instanceof OperatorError)) throw error;
    return [{ name: 'settings', ...failed(error.message, 'Mend that first: the other checks depend on it.') }];
  }
}
