-- Validating takes no lock that an emit needs.
set local lock_timeout = '1min';

alter table weave.queue
  validate constraint lease_has_token_and_expiry,
  validate constraint blocked_waits_behind_its_key,
  validate constraint key_has_sequence;

alter table weave.attempts
  validate constraint generation_counts_from_one,
  validate constraint outcome_is_known,
  validate constraint only_an_answer_has_a_status,
  validate constraint only_a_failure_has_a_reason;

alter table weave.incidents
  validate constraint code_is_known,
  validate constraint key_has_sequence,
  validate constraint replaced_is_closed;
