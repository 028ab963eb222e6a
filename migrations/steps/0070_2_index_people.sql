create unique index concurrently people_by_subject on weave.principals (issuer, subject) where kind = 'person';
