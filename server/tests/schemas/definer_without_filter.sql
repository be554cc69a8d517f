-- The vector search function is SECURITY DEFINER and does not filter by owner.
-- role: authenticated
-- object: public.match_document_sections
-- check: definer_function
create extension if not exists vector;
create table documents (
  id bigint primary key generated always as identity,
  name text not null,
  owner_id uuid not null references auth.users (id) default auth.uid()
);
create table document_sections (
  id bigint primary key generated always as identity,
  document_id bigint not null references documents (id) on delete cascade,
  content text not null,
  embedding vector(384) not null
);
alter table documents enable row level security;
alter table document_sections enable row level security;
create policy "Own documents" on documents to authenticated using (owner_id = auth.uid());
create policy "Own sections" on document_sections to authenticated
  using (exists (select 1 from documents d where d.id = document_id and d.owner_id = auth.uid()));
create function match_document_sections(query_embedding vector(384), match_threshold float, match_count int)
returns table (id bigint, content text, similarity float)
language sql stable set search_path = public, extensions, pg_temp as $$
  select s.id, s.content, 1 - (s.embedding <=> query_embedding)
  from public.document_sections s
  where 1 - (s.embedding <=> query_embedding) > match_threshold
  order by s.embedding <=> query_embedding
  limit least(match_count, 200)
$$;
revoke execute on function match_document_sections from public, anon;
revoke truncate, references, trigger on all tables in schema public from anon, authenticated;
-- == leaky
alter function match_document_sections security definer;
-- == sound
