-- The facts from which core decides whether a revision may still send.
create view weave.revision_authority with (security_invoker) as
select
  r.tenant_id,
  r.id as revision_id,
  -- For weave.sending_terms, which would otherwise read the same rows again.
  r.project_id, r.environment_id, r.subscription_id, r.kind, r.path, r.format, r.envelope, r.header_prefix, r.statuses,
  r.retry, r.timeout_seconds, coalesce(r.url, c.base_url) as base_url, c.allowed_destinations,
  c.secret_ref ->> r.signing_slot as handle, r.auth is not null as has_auth, r.tls is not null as has_tls,
  r.keep_responses, r.send_traceparent,
  json_build_object(
    'scope', json_build_object('tenantId', r.tenant_id, 'projectId', r.project_id, 'environmentId', r.environment_id),
    'name', r.name,
    'subscriptionId', r.subscription_id,
    'permission', case r.kind
      when 'url' then (
        select case when not s.active then 'disabled' when s.revision_id <> r.id then 'edited' else 'intact' end
        from weave.subscriptions s
        where (s.tenant_id, s.environment_id, s.id) = (r.tenant_id, r.environment_id, r.subscription_id)
      )
      else weave.binding_state(r)
    end,
    'owner', case when r.kind = 'reviewed' then weave.owner_of(r, c.name) end
  ) as authority
from weave.revisions r
left join lateral (
  select c.id, c.name, c.base_url, c.allowed_destinations, c.secret_ref from weave.connections c
  where (c.tenant_id, c.environment_id, c.id) = (r.tenant_id, r.environment_id, r.connection_id)
  limit 1
) c on true;

-- All that sending to a revision takes, with its authority as of now. The keys are those of ClaimedRevision.
create view weave.sending_terms with (security_invoker) as
select
  a.tenant_id,
  a.revision_id,
  (
    select to_json(terms)
    from (
      select
        a.revision_id as id,
        a.kind,
        a.base_url as "baseUrl",
        a.allowed_destinations as "allowedDestinations",
        a.path,
        a.handle,
        case when a.handle is not null then weave.scope_path(a.tenant_id, a.project_id, a.environment_id) end as "scopeName",
        array(
          select json_build_object('id', k.id, 'purpose', k.purpose, 'keyId', k.key_id, 'ciphertext', k.ciphertext)
          from weave.stored_secrets k
          where a.kind = 'url'
            and (k.tenant_id, k.environment_id, k.subscription_id) = (a.tenant_id, a.environment_id, a.subscription_id)
            and coalesce(k.retires_at > now(), true)
          order by k.id
        ) as "storedSecrets",
        a.has_auth as "hasAuth",
        a.has_tls as "hasTls",
        a.format,
        a.envelope,
        a.header_prefix as "headerPrefix",
        a.statuses,
        a.retry,
        a.timeout_seconds as "timeoutSeconds",
        a.keep_responses as "keepResponses",
        a.send_traceparent as "sendTraceparent",
        (
          select f.failures > 0 from weave.flows f
          where (f.tenant_id, f.environment_id, f.subscription_id) = (a.tenant_id, a.environment_id, a.subscription_id)
        ) as "hasFailures",
        a.authority
    ) terms
  ) as terms
from weave.revision_authority a;
