-- Emits queue behind this lock, so each table has a step of its own, with one short wait.
alter table weave.projects drop constraint projects_tenant_id_name_key;
