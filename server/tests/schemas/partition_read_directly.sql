-- The partitioned table is protected, but one partition can be read directly without its policy.
-- role: ingest
-- object: telemetry.readings_2025
-- check: partition_exposed
create role ingest login;
create schema telemetry;
create table telemetry.devices (
  tenant_id uuid not null,
  mac macaddr not null,
  label text not null,
  primary key (tenant_id, mac)
);
create table telemetry.readings (
  tenant_id uuid not null,
  mac macaddr not null,
  taken_at timestamptz not null,
  humidity real not null check (humidity between 0 and 100),
  raw jsonb not null check (jsonb_typeof(raw) = 'object'),
  primary key (tenant_id, mac, taken_at),
  foreign key (tenant_id, mac) references telemetry.devices
) partition by range (taken_at);
create table telemetry.readings_2025 partition of telemetry.readings
  for values from ('2025-01-01') to ('2026-01-01');
create table telemetry.readings_rest partition of telemetry.readings default;
alter table telemetry.devices enable row level security;
alter table telemetry.readings enable row level security;
create policy by_tenant on telemetry.devices using (tenant_id = current_setting('rls.tenant')::uuid);
create policy by_tenant on telemetry.readings using (tenant_id = current_setting('rls.tenant')::uuid);
grant usage on schema telemetry to ingest;
grant select, insert on telemetry.devices, telemetry.readings to ingest;
grant select on telemetry.readings_2025 to ingest;
-- == leaky
-- == sound
alter table telemetry.readings_2025 enable row level security;
create policy by_tenant on telemetry.readings_2025 using (tenant_id = current_setting('rls.tenant')::uuid);
