alter table weave.subscriptions
  alter column active set default true,
  -- When it was last enabled after being disabled.
  add column enabled_at timestamptz,
  -- A deleted subscription keeps its row, so that its deliveries can be read, and gives up its name.
  add column deleted_at timestamptz;

-- The revisions are the history of edits: who made each, by what way, and which fields it changed.
alter table weave.revisions
  add column description text,
  add column metadata jsonb not null default '{}',
  add column disable_after_days float8,
  add column changed_by uuid,
  add column changed_through text not null default 'api',
  add column changes text[] not null default '{}';
