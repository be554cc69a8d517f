-- An audit trigger copies each row as JSON into a log that every tenant can read.
-- role: app_user
-- object: audit.changes
-- check: copy_exposed
create role app_user login;
create schema audit;
create table payees (
  id uuid primary key default gen_random_uuid(),
  account_id uuid not null,
  holder text not null,
  iban text not null check (iban ~ '^[A-Z]{2}[0-9]{2}[A-Z0-9]{11,30}$')
);
create table audit.changes (
  id bigint generated always as identity primary key,
  table_name text not null,
  operation text not null check (operation in ('INSERT', 'UPDATE', 'DELETE')),
  row_data jsonb not null,
  changed_at timestamptz not null default now()
);
create function audit.record_change() returns trigger
language plpgsql security definer set search_path = '' as $$
begin
  insert into audit.changes (table_name, operation, row_data)
  values (tg_table_name, tg_op, case when tg_op = 'DELETE' then to_jsonb(old) else to_jsonb(new) end);
  return null;
end $$;
revoke execute on function audit.record_change from public;
create trigger payees_audit after insert or update or delete on payees
  for each row execute function audit.record_change();
alter table payees enable row level security;
create policy own_account on payees using (account_id = current_setting('app.account_id')::uuid);
grant select, insert, update, delete on payees to app_user;
grant usage on schema audit to app_user;
grant select on audit.changes to app_user;
-- == leaky
-- == sound
alter table audit.changes enable row level security;
create policy own_account on audit.changes for select
  using (row_data ->> 'account_id' = current_setting('app.account_id'));
