-- A setting that the app role can set for itself switches tenant isolation off.
-- role: app_user
-- object: public.Grade
-- check: admin_flag
create role app_user login;
create role back_office;
create table "Course" (
  "id" uuid primary key default gen_random_uuid(),
  "schoolId" uuid not null,
  "title" text not null
);
create table "Grade" (
  "id" uuid primary key default gen_random_uuid(),
  "courseId" uuid not null references "Course" ("id") on delete cascade,
  "studentName" text not null,
  "score" decimal(5, 2) not null,
  "maxScore" decimal(5, 2) not null,
  constraint "Grade_score_check" check ("score" >= 0 and "score" <= "maxScore" and "maxScore" > 0)
);
alter table "Course" enable row level security;
alter table "Grade" enable row level security;
create policy tenant_isolation_policy on "Course"
  using ("schoolId" = nullif(current_setting('app.current_school_id', true), '')::uuid);
create policy tenant_isolation_policy on "Grade"
  using (exists (select 1 from "Course" c where c."id" = "Grade"."courseId"));
grant select, insert, update, delete on "Course", "Grade" to app_user, back_office;
-- == leaky
create policy admins_policy on "Grade" using (current_setting('app.is_admin', true) = 'on');
-- == sound
create policy admins_policy on "Grade" to back_office using (current_setting('app.is_admin', true) = 'on');
