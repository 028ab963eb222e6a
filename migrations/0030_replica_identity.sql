-- Under a publication, PostgreSQL refuses to update or delete in a table that has no replica identity. This
-- one can have no primary key, since its environment may be null.
alter table weave.purges replica identity full;
