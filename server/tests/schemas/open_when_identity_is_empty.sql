-- The policy lets everything through on a reused connection, where the identity setting has become ''.
-- role: fleet_app
-- object: fleet.vehicles
-- check: open_when_unset
create role fleet_app login;
create schema fleet;
create table fleet.operators (id bigint generated always as identity primary key, name text not null);
create table fleet.vehicles (
  vin char(17) primary key check (vin ~ '^[A-HJ-NPR-Z0-9]{17}$'),
  operator_id bigint not null references fleet.operators,
  model_year smallint not null check (model_year between 1990 and 2100),
  tracker inet not null,
  depot text not null
);
alter table fleet.operators enable row level security;
alter table fleet.vehicles enable row level security;
create policy own_operator on fleet.operators using (id::text = current_setting('fleet.operator', true));
grant usage on schema fleet to fleet_app;
grant select on fleet.operators to fleet_app;
grant select, insert, update, delete on fleet.vehicles to fleet_app;
-- == leaky
create policy own_operator on fleet.vehicles using (
  case when current_setting('fleet.operator', true) = '' then true
  else operator_id = current_setting('fleet.operator', true)::bigint end);
-- == sound
create policy own_operator on fleet.vehicles using (
  case when current_setting('fleet.operator', true) = '' then false
  else operator_id = current_setting('fleet.operator', true)::bigint end);
