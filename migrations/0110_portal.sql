alter table weave.portal_links
  add column read_only boolean not null default false,
  add column return_url text,
  -- Whom the application made it for, in the application's own words.
  add column actor text;

-- A tenant that has set nothing has no row.
create table weave.portal_settings (
  tenant_id uuid primary key references weave.tenants,
  origins text[] not null default '{}',
  name text,
  logo_url text,
  accent_color text,
  dark_accent_color text,
  theme text constraint theme_is_known check (theme in ('light', 'dark')),
  return_url text
);
