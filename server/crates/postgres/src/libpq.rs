//! Where the driver would ignore a libpq parameter, and so connect with less care or to another server, this refuses.

use sqlx::ConnectOptions;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use url::Url;

/// Those that the driver follows, then libpq's that only tune a connection, then those of other drivers.
const KNOWN: &str = "host hostaddr port dbname user password sslmode ssl-mode sslrootcert ssl-root-cert ssl-ca sslcert \
    ssl-cert sslkey ssl-key application_name options statement-cache-capacity \
    connect_timeout client_encoding fallback_application_name keepalives keepalives_idle keepalives_interval \
    keepalives_count tcp_user_timeout sslsni sslcompression sslnegotiation load_balance_hosts \
    schema pgbouncer connection_limit pool_timeout socket_timeout statement_cache_size supa search_path pool";

/// A parameter that the driver lacks, its environment variable, and the values that ask for nothing.
const LACKED: [(&str, &str, &[&str]); 9] = [
    ("service", "PGSERVICE", &[]),
    ("channel_binding", "PGCHANNELBINDING", &["prefer", "disable"]),
    ("gssencmode", "PGGSSENCMODE", &["prefer", "disable"]),
    ("require_auth", "PGREQUIREAUTH", &[]),
    ("requirepeer", "PGREQUIREPEER", &[]),
    ("sslcrl", "PGSSLCRL", &[]),
    ("sslcrldir", "PGSSLCRLDIR", &[]),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION", &["TLSv1", "TLSv1.1", "TLSv1.2"]),
    ("target_session_attrs", "PGTARGETSESSIONATTRS", &["any"]),
];

/// `variable` reads the environment. An error never quotes a value.
pub fn options(url: &Url, variable: &dyn Fn(&str) -> Option<String>) -> Result<PgConnectOptions, String> {
    let given = |key: &str| url.query_pairs().filter(|(own, _)| own == key).last().map(|(_, value)| value.into_owned());
    let value = |key: &str, name: &str| given(key).or_else(|| variable(name)).filter(|value| !value.is_empty());
    for (key, name, harmless) in LACKED {
        if value(key, name).is_some_and(|value| !harmless.contains(&value.as_str())) {
            let instead = if key == "channel_binding" { ", and use sslmode=verify-full" } else { "" };
            return Err(format!("{key} (or {name}) cannot be honoured. Remove it{instead}"));
        }
    }
    let is_known = |key: &str| {
        KNOWN.split(' ').chain(LACKED.map(|(key, ..)| key)).any(|known| known == key) || key.starts_with("options[")
    };
    // A key with no value may be the rest of a password that was not escaped.
    if let Some((key, value)) = url.query_pairs().find(|(key, _)| !is_known(key)) {
        return Err(if value.is_empty() {
            "a parameter has no value".into()
        } else {
            format!("{key} is not supported")
        });
    }
    if given("host").as_deref().or(url.host_str()).is_some_and(|host| host.contains(',')) {
        return Err("it names several hosts. Name one".into());
    }
    let options = PgConnectOptions::from_url(url).map_err(|error| error.to_string())?;
    // As in libpq, a root certificate is checked even under `require`.
    let checks_root =
        matches!(options.get_ssl_mode(), PgSslMode::Require) && value("sslrootcert", "PGSSLROOTCERT").is_some();
    Ok(if checks_root { options.ssl_mode(PgSslMode::VerifyCa) } else { options })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(query: &str) -> Result<PgConnectOptions, String> {
        options(&Url::parse(&format!("postgresql://db.test/app?{query}")).unwrap(), &|_| None)
    }

    #[test]
    fn what_cannot_be_honoured_is_refused_by_name() {
        for query in ["service=shop", "channel_binding=require", "target_session_attrs=standby", "sslmod=require"] {
            let key = query.split('=').next().unwrap();
            assert!(parsed(query).unwrap_err().starts_with(key), "{query}");
        }
        assert!(parsed("channel_binding=prefer&connect_timeout=5&schema=public").is_ok());
        let from_environment = |name: &str| (name == "PGSERVICE").then(|| "shop".into());
        assert!(options(&Url::parse("postgresql://db.test").unwrap(), &from_environment).is_err());
    }

    #[test]
    fn a_root_certificate_is_checked_under_require() {
        let mode = |query| parsed(query).unwrap().get_ssl_mode();
        assert!(matches!(mode("sslmode=require&sslrootcert=ca.pem"), PgSslMode::VerifyCa));
        assert!(matches!(mode("sslmode=require"), PgSslMode::Require));
    }
}
