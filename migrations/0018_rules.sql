-- The rules of the queue, attempts and incidents. A step checks the rows that are there already.

alter table weave.queue
  add constraint lease_has_token_and_expiry
    check (case when leased_at is null then lease_token is null else lease_token is not null and due is not null end)
    not valid,
  add constraint blocked_waits_behind_its_key
    check (not blocked or (ordering_key is not null and leased_at is null and due is not null))
    not valid,
  add constraint key_has_sequence check ((ordering_key is null) = (sequence is null)) not valid;

alter table weave.attempts
  add constraint generation_counts_from_one check (generation > 0) not valid,
  add constraint outcome_is_known
    check (outcome = any ('{ACK, RECEIVER_FAILURE, DELIVERY_FAILED, AUTHORITY_REVOKED, ACK_UNKNOWN}'))
    not valid,
  add constraint only_an_answer_has_a_status
    check (http_status is null or outcome = any ('{ACK, RECEIVER_FAILURE}'))
    not valid,
  add constraint only_a_failure_has_a_reason check (reason is null or outcome = any ('{DELIVERY_FAILED, ACK_UNKNOWN}')) not valid;

alter table weave.incidents
  add constraint code_is_known
    check (code in (
      'RECEIVER_FAILURE', 'DELIVERY_FAILED', 'AUTHORITY_REVOKED', 'ACK_UNKNOWN', 'DELIVERY_EXHAUSTED',
      'DELIVERY_EXPIRED', 'SUBSCRIPTION_DISABLED', 'DELIVERY_CLOSED'
    ))
    not valid,
  add constraint key_has_sequence check ((ordering_key is null) = (sequence is null)) not valid,
  add constraint replaced_is_closed check (replaced_by is null or closed_at is not null) not valid;
