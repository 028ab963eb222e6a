-- Whoever knows the path of a Slack webhook can post to its channel. That holds too for the revisions that had
-- the same path in another format, as when the format was forgotten at first.
create or replace function weave.is_secret_path(p_environment uuid, p_subscription uuid, p_path text) returns boolean
language plpgsql stable as $$
begin
  return exists (
    select from weave.revisions
    where (environment_id, subscription_id) = (p_environment, p_subscription) and format = 'slack' and path = p_path
  );
end $$;

create or replace function weave.mask_path(p_url text) returns text
language sql immutable
return substring(p_url from '^[^:]*:[/\\]*[^/?\\]*') || '/********';
