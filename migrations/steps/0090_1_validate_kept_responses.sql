alter table weave.revisions validate constraint only_a_url_keeps_responses;
