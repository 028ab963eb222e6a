create index concurrently groups_by_name on weave.principals (name) where kind = 'group';
