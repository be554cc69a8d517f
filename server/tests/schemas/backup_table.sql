-- A copy made before a migration has the table's columns but none of its policies.
-- role: app_user
-- object: public.contracts_backup_20250301
-- check: rls_missing
-- asks: open_table
create role app_user login;
create table jurisdictions (code text primary key, name text not null);
insert into jurisdictions values ('US-DE', 'Delaware'), ('GB-ENG', 'England');
create table contracts (
  id bigint generated always as identity primary key,
  organization_id uuid not null,
  supersedes_id bigint,
  jurisdiction text not null references jurisdictions,
  counterparty text not null,
  starts_on date not null,
  ends_on date not null,
  check (ends_on > starts_on),
  unique (organization_id, id),
  foreign key (organization_id, supersedes_id) references contracts (organization_id, id)
);
alter table contracts enable row level security;
create policy by_organization on contracts
  using (organization_id = nullif(current_setting('app.current_organization', true), '')::uuid);
create table contracts_backup_20250301 as select * from contracts;
grant select on all tables in schema public to app_user;
grant insert, update, delete on contracts to app_user;
-- == leaky
-- == sound
revoke all on contracts_backup_20250301 from app_user;
