//! What a Supabase project has before its first migration, and what its folder says.

use std::process::Command;

use crate::audit::failures;
use crate::support::{Project, assert_refused, audit, fields, file, items, report};

const HIKES: &str = "
CREATE TABLE hikes (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), user_id uuid NOT NULL REFERENCES auth.users,
  path text);
CREATE POLICY own ON hikes TO authenticated USING (user_id = auth.uid());
";
const ENABLE: &str = "ALTER TABLE hikes ENABLE ROW LEVEL SECURITY;";
const CONFIG: &str = "supabase/config.toml";

fn project(more: &str) -> Project {
    Project::with(&[("supabase/migrations/20270101000000_start.sql", &[HIKES, more].concat())])
}

fn auditing(project: &Project) -> Command {
    let mut command = audit(&["--sql", "supabase"]);
    command.current_dir(&project.0);
    command
}

#[test]
fn only_the_files_that_the_cli_applies_are_applied() {
    for (name, code) in [("20270102_a.sql", 0), ("20270102-a.sql", 1), ("later/20270102_a.sql", 1), ("202701_a.sql", 0)]
    {
        let project = project("");
        project.write(&format!("supabase/migrations/{name}"), ENABLE);
        report(&mut auditing(&project), code);
    }
}

#[test]
fn every_part_of_the_platform_loads() {
    let uses = "
        CREATE EXTENSION pg_cron; CREATE EXTENSION pgmq; CREATE EXTENSION http WITH SCHEMA extensions;
        CREATE EXTENSION wrappers; CREATE EXTENSION pg_jsonschema; CREATE EXTENSION pgjwt; CREATE EXTENSION pgsodium;
        DO $$ BEGIN CREATE EXTENSION IF NOT EXISTS vector WITH SCHEMA extensions; END $$;
        SELECT cron.schedule('often', '* * * * *', 'SELECT 1'), net.http_post(url := 'http://127.0.0.1:9'),
               pgmq.create('mail'), (extensions.http_get('http://127.0.0.1:9')).status, vault.create_secret('a', 'b'),
               realtime.send('{}', 'a', 'b'), realtime.topic(), auth.jwt(), auth.role(), auth.email(),
               'aal1'::auth.aal_level;
        SELECT FROM pgmq.q_mail, auth.identities, auth.sessions, auth.refresh_tokens, auth.mfa_factors,
                    auth.mfa_challenges, auth.mfa_amr_claims, auth.audit_log_entries, auth.sso_providers,
                    auth.sso_domains, realtime.messages, storage.objects;
        ALTER PUBLICATION supabase_realtime ADD TABLE hikes;
        CREATE TRIGGER hook AFTER INSERT ON hikes FOR EACH ROW EXECUTE FUNCTION supabase_functions.http_request('a');
        GRANT USAGE ON SCHEMA graphql_public TO supabase_admin, supabase_auth_admin, authenticator;";
    let passed = report(&mut auditing(&project(&[ENABLE, uses].concat())), 0);
    assert!(items(&passed["coverage"]["unloaded"]).is_empty(), "{:#}", passed["coverage"]["unloaded"]);
}

#[test]
fn a_foreign_table_is_as_open_as_any_other() {
    let foreign = "
        CREATE FOREIGN DATA WRAPPER billing HANDLER billing_handler;
        DO $$ BEGIN CREATE SERVER till FOREIGN DATA WRAPPER billing OPTIONS (region 'north'); END $$;
        CREATE FOREIGN TABLE buyers (id text, email text) SERVER till OPTIONS (object 'buyers');";
    assert_eq!(
        failures(&report(&mut auditing(&project(&[ENABLE, foreign].concat())), 1)),
        ["rls_missing public.buyers"]
    );
    report(&mut auditing(&project(&[ENABLE, foreign, "REVOKE ALL ON buyers FROM anon, authenticated;"].concat())), 0);
}

#[test]
fn postgis_is_fetched_when_it_is_asked_for() {
    let shapes = "CREATE EXTENSION postgis; ALTER TABLE hikes ADD area geography(polygon, 4326) NOT NULL;";
    report(&mut auditing(&project(&[ENABLE, shapes].concat())), 0);
}

#[test]
fn neither_a_dumps_opening_nor_a_functions_setting_takes_the_default_grants_away() {
    let function = "CREATE FUNCTION one() RETURNS int SET row_security = off RETURN 1;";
    let dump = "SET row_security = off; GRANT SELECT ON TABLE auth.users TO service_role;";
    for more in [function, dump] {
        assert_eq!(failures(&report(&mut auditing(&project(more)), 1)), ["rls_disabled public.hikes"]);
    }
}

#[test]
fn the_config_says_what_is_served_and_what_is_public() {
    let more = "
        CREATE SCHEMA maps; GRANT USAGE ON SCHEMA maps TO authenticated;
        CREATE FUNCTION maps.everything() RETURNS SETOF hikes LANGUAGE sql SECURITY DEFINER AS 'TABLE public.hikes';
        CREATE POLICY own ON storage.objects TO authenticated USING (bucket_id = 'permits' AND owner = auth.uid());";
    let project = project(&[ENABLE, more].concat());
    report(&mut auditing(&project), 0);
    project.write(
        CONFIG,
        "\u{feff}[api]\r\nschemas = ['public', 'maps']\r\n[storage.buckets.permits]\r\npublic = true\r\n",
    );
    let mut found = failures(&report(&mut auditing(&project), 1));
    found.sort();
    assert_eq!(found, ["definer_function maps.everything", "public_bucket storage.objects in permits"]);
    project.write(CONFIG, "[api]\nschemas = public");
    assert_refused(&mut auditing(&project), "config.toml, line 2");
}

#[test]
fn a_client_cannot_choose_a_files_owner() {
    let inbox = "
        CREATE POLICY drop_off ON storage.objects FOR INSERT TO authenticated WITH CHECK (bucket_id = 'tracks');
        CREATE POLICY pick_up ON storage.objects FOR SELECT TO authenticated USING (owner_id = auth.uid()::text);";
    report(&mut auditing(&project(&[ENABLE, inbox].concat())), 0);
}

#[test]
fn a_row_that_signing_up_makes_gives_way_to_the_canary() {
    let packs = "
        CREATE TABLE packs (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), user_id uuid NOT NULL REFERENCES auth.users,
                            is_main boolean NOT NULL DEFAULT true, label text);
        CREATE UNIQUE INDEX ON packs (user_id) WHERE is_main;
        CREATE FUNCTION equip() RETURNS trigger LANGUAGE plpgsql
          AS 'BEGIN INSERT INTO packs (user_id) VALUES (NEW.id); RETURN NEW; END';
        CREATE TRIGGER equip AFTER INSERT ON auth.users FOR EACH ROW EXECUTE FUNCTION equip();";
    let found = report(&mut auditing(&project(&[ENABLE, packs].concat())), 1);
    assert_eq!(
        (failures(&found), fields(&found["gaps"], &["reason"])),
        (vec!["rls_missing public.packs".into()], vec![])
    );
}

#[test]
fn a_function_that_trusts_its_argument_cannot_pass_by_returning_early() {
    let schema = |guard: &str| {
        file(format!(
            "create table purses (id uuid primary key, user_id uuid not null references auth.users, coins int);
             alter table purses enable row level security;
             create policy own on purses for select using (user_id = auth.uid());
             create function spend(who uuid) returns text language plpgsql security definer as $$ begin
               if extract(year from now()) < 2999 {guard} then return 'closed'; end if;
               update public.purses set coins = 0 where user_id = who;
               return 'spent';
             end $$;"
        ))
    };
    let trusting = report(audit(&["--sql"]).arg(schema("").path()), 3);
    assert!(trusting["gaps"].to_string().contains("before it wrote anything"), "{}", trusting["gaps"]);
    report(audit(&["--sql"]).arg(schema("or who <> auth.uid()").path()), 0);
}

#[test]
fn pictures_that_a_policy_opens_are_a_question_and_other_files_a_leak() {
    for (bucket, code) in [("avatars", 3), ("passports", 1)] {
        let policies = format!(
            "create policy shown on storage.objects for select using (bucket_id = '{bucket}');
             create policy own on storage.objects for insert
               with check (bucket_id = '{bucket}' and (storage.foldername(name))[1] = auth.uid()::text);"
        );
        report(audit(&["--sql"]).arg(file([HIKES, ENABLE, &policies].concat()).path()), code);
    }
}
