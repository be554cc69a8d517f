-- AND binds tighter than OR, so every tenant's approved claims are visible.
-- role: expenses_app
-- object: expenses.claims
-- check: leaky_policy
-- asks: open_table
create role expenses_app login;
create schema expenses;
create type expenses.claim_state as enum ('draft', 'submitted', 'approved');
create table expenses.categories (id integer primary key, name text not null unique);
insert into expenses.categories values (10, 'Travel'), (20, 'Meals');
create table expenses.claims (
  id bigint generated always as identity primary key,
  tenant_id integer not null,
  category_id integer not null references expenses.categories,
  state expenses.claim_state not null default 'draft',
  purpose text not null,
  approved_at timestamptz,
  check ((state = 'approved') = (approved_at is not null))
);
create function expenses.tenant() returns integer language sql stable
  as $$ select nullif(current_setting('expenses.tenant', true), '')::integer $$;
alter table expenses.claims enable row level security;
create policy file_claims on expenses.claims for insert with check (tenant_id = expenses.tenant());
grant usage on schema expenses to expenses_app;
grant select on expenses.categories to expenses_app;
grant select, insert on expenses.claims to expenses_app;
-- == leaky
create policy read_claims on expenses.claims for select
  using (tenant_id = expenses.tenant() and state in ('draft', 'submitted') or state = 'approved');
-- == sound
create policy read_claims on expenses.claims for select
  using (tenant_id = expenses.tenant() and (state in ('draft', 'submitted') or state = 'approved'));
