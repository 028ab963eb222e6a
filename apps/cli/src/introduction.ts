/** Opens the top-level help, since the list of commands alone does not say where to begin. */
export const introduction = `Weave Outbox sends your application's events as signed webhooks, and needs only PostgreSQL.

Get started with one of these:
  weave dev                  try it on this machine, with a database of its own
  weave init && weave serve  install it in your own database (DATABASE_URL), and run it

Then, in another terminal:
  weave subscriptions save --name orders --url https://example.com/hooks --event-types '*'
  weave events emit order.paid --data '{"id":1042}'
  weave deliveries list

Add --help to any command to see its flags and an example.
`;
