-- A person signs in through the identity provider, and has the grants of the groups that it names for them.
alter table weave.principals
  add column issuer text,
  add column subject text,
  add column groups text[] not null default '{}',
  drop constraint principals_kind_check,
  add constraint kind_is_known check (kind in ('member', 'environment', 'application', 'person', 'group')) not valid,
  add constraint only_a_person_has_a_subject
    check ((kind = 'person') = (issuer is not null and subject is not null))
    not valid;

-- A session is a person's token. This holds what it takes to ask the provider for their groups again.
create table weave.sessions (
  tenant_id uuid not null,
  token_id uuid not null,
  -- The provider's access and refresh tokens, encrypted.
  key_id text not null,
  ciphertext text not null,
  checked_at timestamptz not null default now(),
  -- One replica asks at a time, since a refresh token may be good for only one use.
  checking_until timestamptz,
  expires_at timestamptz not null,
  primary key (tenant_id, token_id),
  foreign key (tenant_id, token_id) references weave.tokens (tenant_id, id)
);

create index sessions_by_expiry on weave.sessions (tenant_id, expires_at);
