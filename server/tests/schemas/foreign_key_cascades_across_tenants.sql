-- The foreign key omits the tenant, so deleting one tenant's supplier cascades into another tenant's orders.
-- role: app_user
-- object: public.purchase_orders
-- check: cross_tenant_reference
create role app_user login;
create table suppliers (
  id bigint generated always as identity primary key,
  tenant_id uuid not null,
  name text not null,
  unique (tenant_id, id)
);
create table purchase_orders (
  id bigint generated always as identity primary key,
  tenant_id uuid not null,
  supplier_id bigint not null,
  description text not null,
  total numeric(12, 2) not null check (total > 0)
);
alter table suppliers enable row level security;
alter table purchase_orders enable row level security;
create policy by_tenant on suppliers using (tenant_id = current_setting('app.tenant_id')::uuid);
create policy by_tenant on purchase_orders using (tenant_id = current_setting('app.tenant_id')::uuid);
grant select, insert, update, delete on suppliers, purchase_orders to app_user;
-- == leaky
alter table purchase_orders add foreign key (supplier_id) references suppliers on delete cascade;
-- == sound
alter table purchase_orders add foreign key (tenant_id, supplier_id)
  references suppliers (tenant_id, id) on delete cascade;
