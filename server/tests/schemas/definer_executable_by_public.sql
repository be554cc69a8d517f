-- An export function meant for a batch job keeps the EXECUTE that PUBLIC gets by default.
-- role: app_user
-- object: public.export_donations
-- check: definer_function
create role app_user login;
create role export_job login;
create table charities (
  id bigint generated always as identity primary key,
  registration_no text not null unique check (registration_no ~ '^\d{2}-\d{7}$')
);
create table donations (
  id bigint generated always as identity primary key,
  charity_id bigint not null references charities,
  donor_name text not null,
  amount numeric(10, 2) not null check (amount >= 1),
  received_at timestamptz not null default now()
);
alter table charities enable row level security;
alter table donations enable row level security;
create policy own_charity on charities using (id = current_setting('app.charity')::bigint);
create policy own_charity on donations using (charity_id = current_setting('app.charity')::bigint);
create function export_donations() returns jsonb
language sql stable security definer set search_path = '' as $$
  select coalesce(jsonb_agg(d order by d.received_at), '[]') from public.donations d
$$;
grant execute on function export_donations to export_job;
grant select on charities to app_user;
grant select, insert on donations to app_user;
-- == leaky
-- == sound
revoke execute on function export_donations from public;
