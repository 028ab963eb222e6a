-- How a revision signs and authenticates. `auth` and `tls` hold only what may be shown; each has a stored
-- secret of the same name with the rest.
alter table weave.revisions
  add column signing text not null default 'hmac',
  add column auth jsonb,
  add column tls jsonb,
  add constraint signing_suits_format
    check (signing = 'hmac' or (signing = 'ed25519' and kind = 'url' and format = 'standard'))
    not valid,
  add constraint only_a_url_has_credentials check (kind = 'url' or (auth is null and tls is null)) not valid;

alter table weave.stored_secrets
  drop constraint stored_secrets_purpose_check,
  add constraint purpose_is_known check (purpose in ('signing', 'headers', 'auth', 'tls')) not valid;
