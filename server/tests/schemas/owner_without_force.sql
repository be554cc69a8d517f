-- The app role ran the Prisma migrations and owns a table whose row-level security is not forced.
-- role: prisma
-- object: public.Deal
-- check: owner_bypass
create role prisma login;
create role migrator;
create type "DealStage" as enum ('LEAD', 'PROPOSAL', 'WON', 'LOST');
create table "Organization" (
  "id" text not null,
  "name" text not null,
  "createdAt" timestamp(3) not null default current_timestamp,
  constraint "Organization_pkey" primary key ("id")
);
create table "Deal" (
  "id" text not null,
  "organizationId" text not null,
  "title" text not null,
  "stage" "DealStage" not null default 'LEAD',
  "updatedAt" timestamp(3) not null,
  constraint "Deal_pkey" primary key ("id")
);
alter table "Deal" add constraint "Deal_organizationId_fkey" foreign key ("organizationId")
  references "Organization" ("id") on delete restrict on update cascade;
alter table "Organization" enable row level security;
alter table "Deal" enable row level security;
create policy tenant_isolation_policy on "Organization"
  using ("id" = nullif(current_setting('app.current_org_id', true), ''));
create policy tenant_isolation_policy on "Deal"
  using ("organizationId" = nullif(current_setting('app.current_org_id', true), ''));
alter table "Organization" owner to migrator;
grant select on "Organization" to prisma;
-- == leaky
alter table "Deal" owner to prisma;
-- == sound
alter table "Deal" owner to migrator;
grant select, insert, update, delete on "Deal" to prisma;
