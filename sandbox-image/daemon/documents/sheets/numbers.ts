import { format, getFormatDateInfo, isDateFormat } from 'numfmt';

const DAYS_FROM_1900_TO_1904 = 1462;
const DAY_MS = 24 * 3600_000;
/** 9999-12-31. */
const LAST_DAY = 2_958_465;

/** The formats that a file names only by number. Those of currencies depend on a locale, so they are left out. */
const BUILT_IN: [pattern: string, ...ids: number[]][] = [
  ['0', 1],
  ['0.00', 2],
  ['#,##0', 3, 37, 38],
  ['#,##0.00', 4, 39, 40],
  ['0%', 9],
  ['0.00%', 10],
  ['0.00E+00', 11, 48],
  ['# ?/?', 12],
  ['# ??/??', 13],
  [
    'yyyy-mm-dd',
    14,
    15,
    16,
    17,
    27,
    28,
    29,
    30,
    31,
    34,
    35,
    36,
    50,
    51,
    52,
    53,
    54,
    55,
    56,
    57,
    58,
    71,
    72,
    73,
    74,
    81,
  ],
  ['yyyy-mm-dd hh:mm', 22, 77],
  ['hh:mm', 18, 20, 32, 75],
  ['hh:mm:ss', 19, 21, 33, 45, 47, 76, 78, 80],
  ['[h]:mm:ss', 46, 79],
];

export function builtInPattern(id: number): string {
  return BUILT_IN.find((entry) => entry.includes(id))?.[0] ?? 'General';
}

export interface NumberText {
  shown: string;
  /** Given when `shown` does not tell the value. */
  stored?: string;
}

/** Every stored digit, less the noise of binary arithmetic: 0.1 + 0.2 is 0.3. */
export function storedDigits(value: number): string {
  const short = Number(value.toPrecision(12));
  const isNoise = !Number.isInteger(value) && Math.abs(short - value) <= Math.abs(value) * Number.EPSILON;
  return String(isNoise ? short : value);
}

/** Adds the stored value if the text rounds it, scales it or hides its sign. */
export function withStored(shown: string, value: number): NumberText {
  const stored = storedDigits(value);
  const [, digits, exponent = 0] = /(\d*\.?\d+)(?:E([-+]?\d+))?/i.exec(shown.replace(/(?<=\d),(?=\d{3})/g, '')) ?? [];
  const sign = /[-−(]/.test(shown.replace(/E-\d/i, '')) ? '-' : '';
  const read = Number(`${sign}${digits}e${Number(exponent) - (shown.includes('%') ? 2 : 0)}`);
  return read === Number(stored) ? { shown } : { shown, stored };
}

/** A number in one of Excel's formats. */
export function formatNumber(value: number, pattern: string, is1904: boolean): NumberText {
  if (/^(general|@|)$/i.test(pattern)) return { shown: storedDigits(value) };
  try {
    if (isDateFormat(pattern)) return formatDate(value, pattern, is1904);
    return withStored(format(pattern, value, { nbsp: false }), value);
  } catch {
    // A format that cannot be parsed says nothing about the value.
    return { shown: storedDigits(value) };
  }
}

/** 3/4/24 can be read three ways, so a date keeps its own format only if that is whole and names the month. */
function formatDate(value: number, pattern: string, is1904: boolean): NumberText {
  const ms = Math.round(Math.abs(value) * DAY_MS) % DAY_MS;
  const { year, month, day, hours, minutes, seconds } = getFormatDateInfo(pattern);
  const secondsPattern = ms % 1000 ? ':ss.000' : seconds || ms % 60_000 ? ':ss' : '';
  const shown = (chosen: string, serial: number): string => format(chosen, serial, { nbsp: false });
  if (!year && !month && !day) {
    const isDuration = /\[(h+|m+|s+)\]/i.test(pattern) || Math.abs(value) >= 1;
    const clock = shown(`${isDuration ? '[h]' : 'hh'}:mm${secondsPattern}`, Math.abs(value));
    const text = value < 0 ? `-${clock}` : clock;
    // A time of day may be all that a format shows of a full date.
    return value >= 1 && !pattern.includes('[')
      ? { shown: shown(pattern, value), stored: storedDigits(value) }
      : { shown: text };
  }
  const serial = value + (is1904 ? DAYS_FROM_1900_TO_1904 : 0);
  if (serial < 0 || serial >= LAST_DAY + 1) return { shown: storedDigits(value) };
  const hidesTime = ms > 0 && !(hours && minutes && (secondsPattern === '' || (seconds && ms % 1000 === 0)));
  if (day && /mmm/i.test(pattern) && /yyyy/i.test(pattern) && !hidesTime) return { shown: shown(pattern, serial) };
  return { shown: shown(ms > 0 || hours ? `yyyy-mm-dd hh:mm${secondsPattern}` : 'yyyy-mm-dd', serial) };
}
