/** One line of the report. */
export interface Row {
  work: string;
  /** Berth's figure, with its unit. */
  figure: string;
  /** Floors and peers, measured in the same run. */
  beside?: string;
  goal?: string;
  met?: boolean;
}

export const ms = (value: number): string => `${value.toFixed(value < 10 ? 2 : 0)} ms`;
export const megabytes = (value: number): string => `${value.toFixed(0)} MB`;
export const times = (value: number): string => `${value.toFixed(2)}×`;

export const TABLE_HEAD = '| work | Berth | beside | goal | |\n| --- | --- | --- | --- | --- |';

export function tableLine({ work, figure, beside = '', goal = '', met }: Row): string {
  const verdict = met === undefined ? '' : met ? 'met' : '**missed**';
  return `| ${[work, figure, beside, goal, verdict].join(' | ')} |`;
}
