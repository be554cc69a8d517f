-- The update policy is WITH CHECK (true), so a user can hand a row of their own to someone else.
-- role: authenticated
-- object: public.addresses
-- check: open_write
-- asks: open_table
create table countries (iso char(2) primary key, name text not null);
insert into countries values ('US', 'United States'), ('DE', 'Germany');
create table addresses (
  id uuid primary key default gen_random_uuid(),
  customer_id uuid not null references auth.users on delete cascade,
  street text not null check (length(trim(street)) > 0),
  postcode varchar(10) not null,
  country char(2) not null references countries,
  check (country <> 'US' or postcode ~ '^\d{5}(-\d{4})?$')
);
alter table addresses enable row level security;
create policy "Read own" on addresses for select using (customer_id = auth.uid());
create policy "Add own" on addresses for insert with check (customer_id = auth.uid());
create policy "Remove own" on addresses for delete using (customer_id = auth.uid());
revoke all on countries from anon, authenticated;
grant select on countries to anon, authenticated;
revoke truncate, references, trigger on addresses from anon, authenticated;
-- == leaky
create policy "Edit own" on addresses for update using (customer_id = auth.uid()) with check (true);
-- == sound
create policy "Edit own" on addresses for update using (customer_id = auth.uid());
