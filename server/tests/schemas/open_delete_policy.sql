-- The delete policy is USING (true), so a DELETE without WHERE removes every tenant's rows.
-- role: gateway
-- object: lab.samples
-- check: open_write
-- asks: open_table
create role labs;
create role lab_north in role labs;
create role lab_south in role labs;
create role gateway login noinherit in role lab_north, lab_south;
create schema lab;
create domain lab.ph as numeric(3, 1) check (value between 0 and 14);
create table lab.units (symbol text primary key, quantity text not null);
insert into lab.units values ('ml', 'volume'), ('mg', 'mass');
create table lab.samples (
  id uuid primary key default gen_random_uuid(),
  owner_role text not null default current_user,
  barcode char(12) not null unique check (barcode ~ '^[0-9]{12}$'),
  unit text not null references lab.units,
  acidity lab.ph not null,
  findings text
);
alter table lab.samples enable row level security;
create policy samples_select on lab.samples for select using (owner_role = current_user);
create policy samples_insert on lab.samples for insert with check (owner_role = current_user);
grant usage on schema lab to labs;
grant select on lab.units to labs;
grant select, insert, delete on lab.samples to labs;
-- == leaky
create policy samples_delete on lab.samples for delete using (true);
-- == sound
create policy samples_delete on lab.samples for delete using (owner_role = current_user);
