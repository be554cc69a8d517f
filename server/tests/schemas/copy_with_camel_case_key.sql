-- A copy has lost its foreign key, so only the name of its column says whose its rows are.
-- role: kitchen
-- object: public.RecipeOld
-- check: rls_missing
create role kitchen login;
create table "Restaurant" (id serial primary key, name text not null);
create table "Recipe" (
  id text primary key,
  "restaurantId" integer not null references "Restaurant",
  steps text not null
);
alter table "Recipe" enable row level security;
create policy own on "Recipe" using ("restaurantId" = nullif(current_setting('ctx.restaurant', true), '')::integer);
grant select, insert, update, delete on "Recipe" to kitchen;
create table "RecipeOld" as table "Recipe";
-- == leaky
grant select on "RecipeOld" to kitchen;
-- == sound
