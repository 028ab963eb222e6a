/** Stands in for your own sessions: every visitor is the same customer. */
export function signIn(req, _res, next) {
  req.user = { customerId: "cus_42" };
  next();
}
