//! How the application tells each target who is asking.

use std::collections::BTreeMap;
use std::time::Instant;

use arena_model::arena::{Persona, Target};
use arena_postgres::sql;
use arena_postgres::sql::Sql;
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use sqlx::{PgConnection, Row};

use super::{App, Parameters, Tables};
use crate::stats::elapsed_ms;

const SETTINGS: [&str; 4] =
    ["app.current_app_name", "app.current_tenant_id", "app.current_user_id", "app.agent_clearance"];
const SEALED_SETTING: &str = "app.identity";

#[derive(Clone, Copy)]
pub enum Binding<'a> {
    /// The right way.
    Transaction(&'a Persona),
    /// The identity stays on the connection after the commit.
    Session(&'a Persona),
    Forgotten,
}

/// What binding an identity did.
#[derive(Default)]
pub struct Bound {
    pub sql: Option<Sql>,
    pub context: BTreeMap<String, String>,
    pub seal_round_trip_ms: Option<f64>,
}

impl App {
    /// The plain settings that name `persona`.
    pub fn settings(&self, persona: &Persona) -> Vec<(&'static str, String)> {
        let values =
            [self.name.clone(), persona.tenant_id.clone(), persona.user_id.clone(), persona.clearance.to_string()];
        SETTINGS.into_iter().zip(values).collect()
    }

    pub fn claims(&self, persona: &Persona) -> String {
        let Persona { tenant_id, user_id, clearance, .. } = persona;
        serde_json::json!({ "app": self.name, "tenant": tenant_id, "user": user_id, "clearance": clearance })
            .to_string()
    }

    /// Empties every identity setting for the session.
    pub fn forget_identity() -> Sql {
        let names = SETTINGS.into_iter().chain([SEALED_SETTING]);
        Sql::join(names.map(|name| sql!("RESET {}", Sql::verbatim(name))), "; ")
    }
}

impl Tables {
    /// A token for `persona` that is good for the connection's open transaction alone.
    pub async fn seal(&self, connection: &mut PgConnection, persona: &Persona) -> sqlx::Result<String> {
        let challenge = sqlx::query(sql!("SELECT {}.challenge()", self.sealed_schema)).fetch_one(connection).await?;
        let claims = self.app.claims(persona);
        let mut mac = Hmac::<Sha256>::new_from_slice(&self.key).expect("HMAC takes a key of any length");
        mac.update(format!("{}.{claims}", challenge.try_get::<&str, _>(0)?).as_bytes());
        Ok(format!("{}.{claims}", hex::encode(mac.finalize().into_bytes())))
    }

    pub(super) async fn bind(
        &self,
        connection: &mut PgConnection,
        target: Target,
        binding: Binding<'_>,
    ) -> sqlx::Result<Bound> {
        let (persona, local) = match binding {
            Binding::Transaction(persona) if target.is_protected() => (persona, sql!("true")),
            Binding::Session(persona) if target.is_protected() => (persona, sql!("false")),
            _ => return Ok(Bound::default()),
        };
        let mut bound = Bound::default();
        let settings = if target == Target::Hardened {
            let started = Instant::now();
            let token = self.seal(connection, persona).await?;
            bound.seal_round_trip_ms = Some(elapsed_ms(started));
            vec![(SEALED_SETTING, token)]
        } else {
            self.app.settings(persona)
        };
        // Bound, because a constant would show in pg_stat_activity to every connection of the same role.
        let mut parameters = Parameters::default();
        let calls = settings
            .iter()
            .map(|(name, value)| sql!("set_config('{}', {}, {})", Sql::verbatim(*name), parameters.text(value), local));
        let statement = sql!("SELECT {}", Sql::join(calls, ", "));
        parameters.bind(&self.app, &statement).execute(connection).await?;
        bound.sql = Some(statement);
        bound.context = match target {
            Target::Hardened => [(SEALED_SETTING.into(), format!("<signature>.{}", self.app.claims(persona)))].into(),
            _ => settings.into_iter().map(|(name, value)| (name.into(), value)).collect(),
        };
        Ok(bound)
    }
}
