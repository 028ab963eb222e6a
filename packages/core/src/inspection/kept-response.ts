/** What is sealed of a failed response. */
export interface ResponseExcerpt {
  text: string;
  truncated: boolean;
}

export const keptResponseBytes = 1_024;

/** Binds a sealed response to its attempt. */
export function responsePurpose(attemptId: string): string {
  return `response/${attemptId}`;
}
