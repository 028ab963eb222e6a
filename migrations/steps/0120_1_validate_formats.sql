alter table weave.revisions validate constraint format_is_known, validate constraint signing_suits_format;
