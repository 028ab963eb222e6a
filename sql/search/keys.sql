-- What a search compares. Indexes hold these results, so a change to either needs a step that rebuilds them.
create or replace function weave.name_key(p_name text) returns text
language sql immutable
return lower(p_name);

-- Cut short so that the longest URL fits in an index entry.
create or replace function weave.url_key(p_url text) returns text
language sql immutable
return left(regexp_replace(lower(p_url), '^https?://', ''), 500);
