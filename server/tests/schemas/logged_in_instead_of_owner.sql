-- The read policy asks whether the caller is logged in, not whether the conversation is theirs.
-- role: authenticated
-- object: public.messages
-- check: leaky_policy
create table conversations (
  id uuid primary key default gen_random_uuid(),
  created_by uuid not null references auth.users,
  title text not null default 'New chat'
);
create table messages (
  conversation_id uuid not null references conversations on delete cascade,
  position integer not null check (position >= 0),
  role text not null check (role = any (array['user', 'assistant', 'tool'])),
  content text not null,
  tool_call_id text,
  primary key (conversation_id, position),
  check (role <> 'tool' or tool_call_id is not null)
);
alter table conversations enable row level security;
alter table messages enable row level security;
create policy "Own conversations" on conversations using (created_by = (auth.jwt() ->> 'sub')::uuid);
create policy "Write to own conversations" on messages for insert
  with check (conversation_id in (select id from conversations));
revoke truncate, references, trigger on all tables in schema public from anon, authenticated;
-- == leaky
create policy "Read messages" on messages for select using (auth.role() = 'authenticated');
-- == sound
create policy "Read messages" on messages for select
  using (auth.role() = 'authenticated' and conversation_id in (select id from conversations));
