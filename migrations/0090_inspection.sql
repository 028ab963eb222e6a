-- `own_header_names` outlives the secret that holds the headers, so that old attempts can still be shown.
-- Release 0.1.0 did not record it.
alter table weave.revisions
  add column keep_responses boolean not null default false,
  add column send_traceparent boolean not null default false,
  add column own_header_names text[],
  add constraint only_a_url_keeps_responses check (kind = 'url' or not keep_responses) not valid;

-- The start of a failed response, sealed with a master key. As part of its attempt, it goes when that goes.
alter table weave.attempts
  add column response_key_id text,
  add column response_ciphertext text;
