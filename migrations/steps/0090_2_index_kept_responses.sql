-- For weave keys rewrap and forget.
create index concurrently attempts_by_response_key on weave.attempts (response_key_id)
where response_key_id is not null;
