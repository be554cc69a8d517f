-- A later CREATE OR REPLACE VIEW silently dropped security_invoker.
-- role: authenticated
-- object: public.workout_log
-- check: view_bypass
-- asks: open_table
create table exercises (
  slug text primary key,
  muscle_group text not null
);
insert into exercises values ('squat', 'legs'), ('row', 'back');
create table workouts (
  id uuid primary key default gen_random_uuid(),
  athlete_id uuid not null references auth.users,
  exercise text not null references exercises,
  reps integer not null check (reps > 0 and reps <= 100),
  remarks text
);
alter table workouts enable row level security;
create policy "Own workouts" on workouts using (auth.uid() = athlete_id);
create view workout_log with (security_invoker = on) as
  select w.id, w.remarks, e.muscle_group from workouts w join exercises e on e.slug = w.exercise;
revoke all on exercises, workouts, workout_log from anon, authenticated;
grant select on exercises, workout_log to authenticated;
grant select, insert, update, delete on workouts to authenticated;
-- == leaky
create or replace view workout_log as
  select w.id, w.remarks, e.muscle_group, w.reps from workouts w join exercises e on e.slug = w.exercise;
-- == sound
create or replace view workout_log with (security_invoker = on) as
  select w.id, w.remarks, e.muscle_group, w.reps from workouts w join exercises e on e.slug = w.exercise;
