alter table weave.revisions
  drop constraint revisions_format_check,
  add constraint format_is_known check (format in ('standard', 'weave', 'plain', 'cloudevents', 'slack')) not valid,
  drop constraint signing_suits_format,
  add constraint signing_suits_format
    check (signing = 'hmac' or (signing = 'ed25519' and kind = 'url' and format not in ('weave', 'plain')))
    not valid,
  -- The tenant's defaults when the subscription was created, which each revision by URL hands on to the next.
  add column defaults jsonb not null default '{}';

-- A tenant has no row until its defaults are first set.
create table weave.subscription_defaults (
  tenant_id uuid primary key references weave.tenants,
  settings jsonb not null,
  updated_at timestamptz not null default now()
);
