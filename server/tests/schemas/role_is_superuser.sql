-- The app connects as a superuser, so even forced row-level security never applies.
-- role: billing_app
-- object: public.invoices
-- check: role_exempt
-- asks: open_table
create role billing_app login;
create table currencies (
  code char(3) primary key check (code ~ '^[A-Z]{3}$'),
  minor_units smallint not null check (minor_units between 0 and 4)
);
insert into currencies values ('USD', 2), ('EUR', 2), ('JPY', 0);
create table invoices (
  id uuid primary key default gen_random_uuid(),
  tenant_id uuid not null,
  number text not null check (number ~ '^INV-[0-9]{6}$'),
  currency char(3) not null references currencies,
  net numeric(12, 2) not null check (net > 0),
  tax numeric(12, 2) not null check (tax >= 0 and tax <= net),
  gross numeric(12, 2) generated always as (net + tax) stored,
  memo text,
  unique (tenant_id, number)
);
alter table invoices enable row level security;
alter table invoices force row level security;
create policy tenant_isolation on invoices
  using (tenant_id = current_setting('app.tenant_id')::uuid);
grant select on currencies to billing_app;
grant select, insert, update, delete on invoices to billing_app;
-- == leaky
alter role billing_app superuser;
-- == sound
