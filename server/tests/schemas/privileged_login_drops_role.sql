-- The app logs in with BYPASSRLS and drops to a limited role, which set_config('role', 'none', false) undoes.
-- role: api_login
-- object: public.payslips
-- check: reachable_role
-- asks: open_table
create role api_limited;
create role api_login login in role api_limited;
alter role api_login set role = 'api_limited';
create table pay_frequencies (
  code text primary key,
  periods_per_year integer not null check (periods_per_year > 0)
);
insert into pay_frequencies values ('monthly', 12), ('weekly', 52);
create table payslips (
  id uuid primary key default gen_random_uuid(),
  company_id uuid not null,
  frequency text not null references pay_frequencies,
  payee text not null,
  period daterange not null check (not isempty(period)),
  gross_cents bigint not null,
  net_cents bigint not null,
  check (net_cents > 0 and net_cents < gross_cents)
);
alter table payslips enable row level security;
alter table payslips force row level security;
create policy company_rows on payslips to api_limited
  using (company_id = (select nullif(current_setting('app.company_id', true), '')::uuid));
grant select on pay_frequencies to api_limited;
grant select, insert, update on payslips to api_limited;
-- == leaky
alter role api_login bypassrls;
-- == sound
