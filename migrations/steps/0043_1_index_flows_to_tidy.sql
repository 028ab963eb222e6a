create index concurrently flows_to_tidy on weave.flows (tidy_at) where tidy_at is not null;
