alter table weave.queue validate constraint only_a_lease_outlasts_closing;
