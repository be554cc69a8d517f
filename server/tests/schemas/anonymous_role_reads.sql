-- A policy for the anonymous role lets visitors read the responses that belong to every form's owner.
-- role: authenticated
-- object: public.responses
-- check: anonymous_access
create table forms (
  id uuid primary key default gen_random_uuid(),
  owner_id uuid not null references auth.users,
  slug text not null unique check (slug ~ '^[a-z0-9]+(-[a-z0-9]+)*$'),
  title text not null
);
create table responses (
  id uuid primary key default gen_random_uuid(),
  form_id uuid not null references forms on delete cascade,
  respondent_email text not null check (position('@' in respondent_email) > 1),
  answers jsonb not null,
  rating smallint check (rating in (1, 2, 3, 4, 5))
);
alter table forms enable row level security;
alter table responses enable row level security;
create policy "Owners manage forms" on forms to authenticated using (owner_id = (select auth.uid()));
create policy "Owners manage responses" on responses to authenticated
  using (form_id in (select id from forms where owner_id = (select auth.uid())));
revoke truncate, references, trigger on all tables in schema public from anon, authenticated;
-- == leaky
create policy "Thank-you page shows the response" on responses for select to anon using (true);
-- == sound
