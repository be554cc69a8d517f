-- An exempt role's view filters reads by tenant but has no check option, so it accepts rows for any tenant.
-- role: web
-- object: api.coupons
-- check: view_bypass
create role web login;
create role api_admin bypassrls;
create schema data;
create schema api;
create table data.stores (
  id integer generated always as identity primary key,
  name text not null
);
create table data.coupons (
  id uuid primary key default gen_random_uuid(),
  store_id integer not null references data.stores,
  code text not null check (code = upper(code)),
  percent_off integer not null check (percent_off between 5 and 90),
  description text
);
alter table data.stores enable row level security;
alter table data.coupons enable row level security;
create policy own_store on data.coupons
  using (store_id = (nullif(current_setting('request.jwt.claims', true), '')::json ->> 'store_id')::integer);
create view api.coupons with (security_barrier) as
  select id, store_id, code, percent_off, description from data.coupons
  where store_id = (nullif(current_setting('request.jwt.claims', true), '')::json ->> 'store_id')::integer;
grant usage on schema data to api_admin;
grant select, insert, update, delete on data.coupons to api_admin;
alter view api.coupons owner to api_admin;
grant usage on schema api to web;
grant select, insert, update, delete on api.coupons to web;
-- == leaky
-- == sound
alter view api.coupons set (check_option = cascaded);
