-- The app role is a member of the table's owner, and row-level security is not forced.
-- role: clinic_api
-- object: clinic.patients
-- check: owner_bypass
-- asks: open_table
create role clinic_owner;
create role clinic_api login;
create schema clinic;
create domain clinic.record_number as text check (value ~ '^[A-Z]{2}[0-9]{7}$');
create table clinic.blood_types (
  code text primary key,
  label text not null
);
insert into clinic.blood_types values ('A+', 'A positive'), ('O-', 'O negative');
create table clinic.patients (
  id bigint generated always as identity primary key,
  clinic_id bigint not null,
  mrn clinic.record_number not null unique,
  full_name varchar(120) not null,
  born_on date not null check (born_on > date '1900-01-01'),
  blood_type text references clinic.blood_types
);
alter table clinic.patients owner to clinic_owner;
alter table clinic.patients enable row level security;
create policy same_clinic on clinic.patients
  using (clinic_id = nullif(current_setting('clinic.id', true), '')::bigint);
grant usage on schema clinic to clinic_api, clinic_owner;
grant select on clinic.blood_types to clinic_api;
-- == leaky
grant clinic_owner to clinic_api;
-- == sound
grant select, insert, update, delete on clinic.patients to clinic_api;
