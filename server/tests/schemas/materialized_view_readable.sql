-- The app can read a materialized view, which holds every tenant's rows and cannot have policies.
-- role: dashboard
-- object: analytics.product_revenue
-- check: materialized_view
create role dashboard login;
create schema analytics;
create table products (
  shop_id bigint not null,
  sku text not null check (sku ~ '^[A-Z]{3}-[0-9]{4}$'),
  title text not null,
  primary key (shop_id, sku)
);
create table sales (
  id bigint generated always as identity primary key,
  shop_id bigint not null,
  sku text not null,
  quantity integer not null check (quantity > 0),
  unit_price numeric(10, 2) not null check (unit_price >= 0.01),
  foreign key (shop_id, sku) references products
);
alter table products enable row level security;
alter table sales enable row level security;
create policy by_shop on products using (shop_id = current_setting('app.shop_id')::bigint);
create policy by_shop on sales using (shop_id = current_setting('app.shop_id')::bigint);
create materialized view analytics.product_revenue as
  select shop_id, sku, title, sum(quantity * unit_price) as revenue
  from products join sales using (shop_id, sku) group by shop_id, sku;
create view analytics.my_revenue with (security_barrier) as
  select * from analytics.product_revenue where shop_id = current_setting('app.shop_id')::bigint;
grant usage on schema analytics to dashboard;
grant select on products, sales, analytics.my_revenue to dashboard;
-- == leaky
grant select on analytics.product_revenue to dashboard;
-- == sound
