-- Rows written on a reused connection with no identity are owned by '', and every other such connection reads them.
-- role: app_user
-- object: public.drafts
-- check: empty_owner
-- asks: open_table
create role app_user login;
create table channels (
  name text primary key,
  max_length integer not null check (max_length > 0)
);
insert into channels values ('email', 100000), ('sms', 160);
create table drafts (
  id bigint generated always as identity primary key,
  owner_id text not null default current_setting('app.user_id', true),
  channel text not null references channels,
  body text not null,
  saved_at timestamptz not null default now()
);
create index on drafts (owner_id, saved_at desc);
alter table drafts enable row level security;
create policy own_drafts on drafts using (owner_id = current_setting('app.user_id', true));
grant select on channels to app_user;
grant select, insert, update, delete on drafts to app_user;
-- == leaky
-- == sound
alter table drafts add constraint drafts_owner_not_empty check (owner_id <> '');
