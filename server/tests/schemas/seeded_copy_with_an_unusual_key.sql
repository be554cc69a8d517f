-- A copy that holds rows is no lookup table, though its owner's column has no usual name.
-- role: dispatch
-- object: public.routes_before_import
-- check: rls_missing
create role dispatch login;
create table routes (number serial primary key, depot varchar(12) not null, stops text not null);
insert into routes (depot, stops) values ('east', 'Mill Lane, Quay'), ('west', 'Ridge Road');
create table routes_before_import as select depot, stops from routes;
alter table routes enable row level security;
create policy own on routes using (depot = nullif(current_setting('fleet.depot', true), ''));
grant select on routes to dispatch;
-- == leaky
grant select on routes_before_import to dispatch;
-- == sound
