-- The identity helper is IMMUTABLE, so a prepared statement keeps the first tenant that ran it.
-- role: app_user
-- object: public.reservations
-- check: immutable_identity
-- asks: open_table
create role app_user login;
create function current_hotel() returns bigint language plpgsql as $$
begin
  return nullif(current_setting('app.hotel_id', true), '')::bigint;
end $$;
create table room_types (code text primary key, sleeps integer not null);
insert into room_types values ('single', 1), ('double', 2);
create table reservations (
  id bigint generated always as identity primary key,
  hotel_id bigint not null,
  room_type text not null references room_types,
  guest_name text not null,
  check_in date not null,
  check_out date not null,
  nights integer generated always as (check_out - check_in) stored,
  check (check_out > check_in)
);
alter table reservations enable row level security;
create policy own_hotel on reservations using (hotel_id = current_hotel());
grant select on room_types to app_user;
grant select, insert, update, delete on reservations to app_user;
-- == leaky
alter function current_hotel immutable;
-- == sound
alter function current_hotel stable;
