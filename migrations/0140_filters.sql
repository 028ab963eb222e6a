-- A filter as it was written, and as the path that emits evaluate.
alter table weave.revisions add column filter json, add column filter_path text;
alter table weave.subscriptions add column filter jsonpath;
