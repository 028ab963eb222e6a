alter table weave.revisions
  validate constraint signing_suits_format,
  validate constraint only_a_url_has_credentials;

alter table weave.stored_secrets validate constraint purpose_is_known;
