-- Plain text under another name, for the jsonb form of weave.emit.
create domain weave.event_type as text;

-- Retention and purges can empty the end of these tables. Cutting it off takes a lock that would stall emitters.
alter table weave.events set (vacuum_truncate = false, toast.vacuum_truncate = false);
alter table weave.deliveries set (vacuum_truncate = false);
alter table weave.subscriptions set (vacuum_truncate = false);
alter table weave.subscription_cursors set (vacuum_truncate = false);
