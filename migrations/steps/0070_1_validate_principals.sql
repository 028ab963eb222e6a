alter table weave.principals
  validate constraint kind_is_known,
  validate constraint only_a_person_has_a_subject;
