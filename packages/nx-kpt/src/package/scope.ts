/** Which copy of the workspace is meant: an environment, or one instance of it. */
export interface Scope {
  /** `default` when none was chosen. */
  readonly environment: string;
  readonly instance?: string;
}

/** `prod`, or `preview@pr-123`. It also names the scope's output folder. */
export function scopeName({ environment, instance }: Scope): string {
  return instance === undefined ? environment : `${environment}@${instance}`;
}
