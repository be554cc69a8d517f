-- GRANT ALL includes TRUNCATE, which ignores policies and empties the table for every tenant.
-- role: app_user
-- object: public.time_entries
-- check: truncate_granted
create role app_user login;
create table clients (
  firm_id uuid not null,
  id integer not null,
  name text not null,
  primary key (firm_id, id)
);
create table time_entries (
  id bigint generated always as identity primary key,
  firm_id uuid not null,
  client_id integer not null,
  minutes integer not null check (minutes > 0 and minutes % 6 = 0),
  narrative text not null,
  foreign key (firm_id, client_id) references clients
);
alter table clients enable row level security;
alter table time_entries enable row level security;
create policy own_firm on clients using (firm_id = current_setting('my.firm')::uuid);
create policy own_firm on time_entries using (firm_id = current_setting('my.firm')::uuid);
grant select, insert, update, delete on clients to app_user;
-- == leaky
grant all on time_entries to app_user;
-- == sound
grant select, insert, update, delete on time_entries to app_user;
