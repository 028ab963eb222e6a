create or replace function weave.with_pause(p_pauses tstzmultirange, p_paused boolean) returns tstzmultirange
language sql stable
return case
  when p_paused then p_pauses + tstzmultirange(tstzrange(now(), null))
  else p_pauses - tstzmultirange(tstzrange(now(), null))
end;
