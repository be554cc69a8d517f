-- A trigger keeps deleted private drafts in a table that the whole organisation reads.
-- role: mailer
-- object: public.bin
-- check: copy_exposed
create role mailer login;
create table drafts (id serial primary key, org_id integer not null, user_id integer not null, body text not null);
create table bin (org_id integer not null, was jsonb not null);
alter table drafts enable row level security;
alter table bin enable row level security;
grant select, delete on drafts to mailer;
grant select on bin to mailer;
create policy own on drafts
  using (org_id::text = current_setting('mail.org', true) and user_id::text = current_setting('mail.user', true));
create policy org on bin using (org_id::text = current_setting('mail.org', true));
-- == leaky
create function keep() returns trigger language plpgsql security definer
  as $$ begin insert into bin values (old.org_id, to_jsonb(old)); return null; end $$;
create trigger keep after delete on drafts for each row execute function keep();
-- == sound
create function keep() returns trigger language plpgsql security definer
  as $$ begin insert into bin values (old.org_id, jsonb_build_object('at', now())); return null; end $$;
create trigger keep after delete on drafts for each row execute function keep();
