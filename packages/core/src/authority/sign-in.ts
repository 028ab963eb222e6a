/** What the console sends in place of a token, to be known by its session's cookie. */
export const sessionBearer = "session";

/** Why a sign-in failed, as the API names it in the console's address, and what the person is told. */
export const signInRefusals = {
  stale: "That sign-in was already used, took too long or began in another tab. Sign in again.",
  denied: "Your identity provider did not allow the sign-in.",
  "no-access": "None of your groups has access here. Ask an administrator to grant one of them a role.",
  deactivated: "Your access was deactivated. Ask an administrator.",
  failed: "The sign-in could not be completed. Try again, or ask the operator to run weave doctor.",
};

export type SignInRefusal = keyof typeof signInRefusals;
