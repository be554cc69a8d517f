-- Each tenant has its own role, and every one of them can SET ROLE to a reporting role with BYPASSRLS.
-- role: tenant_acme
-- object: ledger.entries
-- check: reachable_role
create role tenants;
create role tenant_acme login in role tenants;
create role tenant_globex login in role tenants;
create role reporting bypassrls;
create schema ledger;
create table ledger.books (
  tenant name not null default current_user,
  code text not null check (code ~ '^[0-9]{4}$'),
  title text not null,
  primary key (tenant, code)
);
create table ledger.entries (
  id bigint generated always as identity primary key,
  tenant name not null default current_user,
  book_code text not null,
  debit numeric(14, 2) not null default 0,
  credit numeric(14, 2) not null default 0,
  narration text not null,
  check ((debit > 0 and credit = 0) or (credit > 0 and debit = 0)),
  foreign key (tenant, book_code) references ledger.books
);
alter table ledger.books enable row level security;
alter table ledger.entries enable row level security;
create policy own_books on ledger.books to tenants using (tenant = current_user);
create policy own_entries on ledger.entries to tenants using (tenant = current_user);
grant usage on schema ledger to tenants, reporting;
grant select, insert, update, delete on all tables in schema ledger to tenants;
grant select on ledger.entries to reporting;
-- == leaky
grant reporting to tenants with inherit false;
-- == sound
