-- A definer function trusts its tenant argument, and deletes only rows of the given revision.
-- role: editor
-- object: public.discard
-- check: definer_function
create role editor login;
create table shelves (name text primary key, revision smallint not null default 3, blurb text not null);
alter table shelves enable row level security;
grant select on shelves to editor;
create policy own on shelves using (name = 'house:' || nullif(current_setting('press.house', true), ''));
-- == leaky
create function discard(house text, of_revision integer) returns void language sql security definer
  as $$ delete from shelves where name = 'house:' || house and revision = of_revision $$;
-- == sound
create function discard(house text, of_revision integer) returns void language sql security definer
  as $$ delete from shelves where name = 'house:' || current_setting('press.house') and revision = of_revision $$;
