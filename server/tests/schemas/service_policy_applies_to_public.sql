-- The policy written for the service role names no role, so it applies to everyone.
-- role: authenticated
-- object: public.subscriptions
-- check: leaky_policy
-- asks: open_table
create table plans (
  id text primary key,
  monthly_cents integer not null check (monthly_cents >= 0)
);
insert into plans values ('free', 0), ('pro', 2900);
create table subscriptions (
  id text primary key check (id ~ '^sub_[A-Za-z0-9]{14}$'),
  org_id uuid not null unique,
  plan_id text not null references plans,
  billing_contact text not null,
  period_start timestamptz not null,
  period_end timestamptz not null,
  check (period_start < period_end)
);
alter table plans enable row level security;
alter table subscriptions enable row level security;
create policy "Plans are public" on plans for select using (true);
create policy "Organisations see their subscription" on subscriptions for select to authenticated
  using (org_id = (auth.jwt() -> 'app_metadata' ->> 'org_id')::uuid);
revoke truncate, references, trigger on all tables in schema public from anon, authenticated;
-- == leaky
create policy "Service role has full access" on subscriptions using (true) with check (true);
-- == sound
create policy "Service role has full access" on subscriptions to service_role using (true) with check (true);
