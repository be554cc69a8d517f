use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use arena_model::BadInput;
use sqlx::postgres::PgConnectOptions;
use sqlx::{ConnectOptions, PgConnection};
use url::Url;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// How to reach a server. It has no `Debug`, since it holds passwords.
#[derive(Clone)]
pub struct Endpoint {
    pub admin: PgConnectOptions,
    /// The application's own login. Without one, each run makes a role of its own.
    pub app: Option<PgConnectOptions>,
}

/// Reads a connection URL or libpq's `key=value` form. `source` names it in errors, which never quote it.
pub fn parse_dsn(source: &str, dsn: &str) -> Result<PgConnectOptions, BadInput> {
    let bad = |cause: &dyn std::fmt::Display| {
        BadInput::new(source, format!("{cause}; expected postgresql://USER:PASSWORD@HOST:PORT/DATABASE"))
    };
    let dsn = dsn.trim();
    let url = match dsn.split_once("://") {
        Some((scheme, rest)) if !scheme.contains('=') => {
            // SQLAlchemy's URLs name a driver after the scheme, as in postgresql+psycopg.
            if !matches!(scheme.split('+').next(), Some("postgres" | "postgresql")) {
                return Err(bad(&"not a PostgreSQL URL"));
            }
            // libpq allows a user with no host, for `?host=/socket`; the URL standard does not.
            Url::parse(&format!("postgresql://{}", rest.replacen("@/", "@localhost/", 1)))
                .map_err(|cause| bad(&cause))?
        }
        _ => {
            let pairs = keyword_pairs(dsn).ok_or_else(|| bad(&"neither a URL nor key=value pairs"))?;
            Url::parse_with_params("postgresql://", pairs).map_err(|cause| bad(&cause))?
        }
    };
    crate::libpq::options(&url, &|name| std::env::var(name).ok()).map_err(|cause| BadInput::new(source, cause))
}

fn keyword_pairs(mut rest: &str) -> Option<Vec<(&str, String)>> {
    let mut pairs = Vec::new();
    while !rest.is_empty() {
        let (key, after) = rest.split_once('=')?;
        let key = key.trim();
        if !key.chars().all(|c| c.is_ascii_lowercase() || c == '_') {
            return None;
        }
        let after = after.trim_start();
        let quoted = after.starts_with('\'');
        let mut characters = after[usize::from(quoted)..].chars();
        let mut value = String::new();
        loop {
            match characters.next() {
                Some('\\') => value.push(characters.next()?),
                Some('\'') if quoted => break,
                Some(c) if quoted || !c.is_whitespace() => value.push(c),
                None if quoted => return None,
                _ => break,
            }
        }
        pairs.push((key, value));
        rest = characters.as_str().trim_start();
    }
    (!pairs.is_empty()).then_some(pairs)
}

pub async fn connect(options: &PgConnectOptions) -> Result<PgConnection> {
    let attempt = tokio::time::timeout(CONNECT_TIMEOUT, options.connect()).await;
    (attempt.unwrap_or_else(|_| Err(sqlx::Error::Io(std::io::ErrorKind::TimedOut.into()))))
        .map_err(|error| anyhow!(crate::describe(&error)))
        .with_context(|| format!("cannot connect to PostgreSQL at {} as {}", address(options), options.get_username()))
}

/// Where a DSN leads, without its credentials.
pub fn address(options: &PgConnectOptions) -> String {
    let host = options.get_socket().map_or(options.get_host().into(), |socket| socket.to_string_lossy());
    format!("{host}:{}/{}", options.get_port(), options.get_database().unwrap_or(options.get_username()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn both_forms_name_the_same_server() {
        for dsn in ["postgresql+psycopg://ada@db.test:6000/app", " host=db.test port = 6000 user='ada' dbname=app\n"] {
            let options = parse_dsn("DSN", dsn).unwrap();
            assert_eq!((options.get_host(), options.get_port()), ("db.test", 6000));
            assert_eq!((options.get_username(), options.get_database()), ("ada", Some("app")));
        }
    }

    #[test]
    fn an_error_never_quotes_the_password() {
        for dsn in ["mysql://ada:sesame@db/app", "postgresql://ada:sesame@db:port/app", "password='sesame"] {
            let error = parse_dsn("DSN", dsn).unwrap_err().to_string();
            assert!(error.starts_with("DSN: ") && !error.contains("sesame"), "{error}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_quoted_value_survives(value in r"[a-z '\\=é]{0,12}") {
            let dsn = format!("user='{}' port=1", value.replace('\\', r"\\").replace('\'', r"\'"));
            prop_assert_eq!(keyword_pairs(&dsn), Some(vec![("user", value), ("port", "1".into())]));
        }
    }
}
