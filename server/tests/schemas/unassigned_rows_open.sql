-- Unassigned cases are meant to be open to the agency, but the OR opens them to every agency.
-- role: caseworker
-- object: public.cases
-- check: leaky_policy
-- asks: tenant_wide
create role caseworker login;
create table cases (
  id bigint generated always as identity primary key,
  org_id uuid not null,
  assignee_user_id uuid,
  summary text not null
);
alter table cases enable row level security;
grant select on cases to caseworker;
-- == leaky
create policy workload on cases for select using (
  org_id::text = current_setting('app.org_id', true)
  and assignee_user_id::text = current_setting('app.user_id', true) or assignee_user_id is null);
-- == sound
create policy workload on cases for select using (
  org_id::text = current_setting('app.org_id', true)
  and (assignee_user_id::text = current_setting('app.user_id', true) or assignee_user_id is null));
