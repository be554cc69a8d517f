//! The one place where SQL is built from parts. [`sql!`](crate::sql!) takes only parts that are already SQL,
//! and text becomes SQL only through [`ident`], [`literal`] or, on purpose, [`Sql::verbatim`].

use std::fmt::{self, Display};
use std::sync::Arc;

use sqlx::{AssertSqlSafe, SqlSafeStr, SqlStr};

#[derive(Clone, Debug, PartialEq)]
pub struct Sql(Arc<str>);

impl Sql {
    /// Text that is meant to run as SQL: one of our files, a parsed statement, or an attack that we stage.
    pub fn verbatim(text: impl Into<Arc<str>>) -> Self {
        Self(text.into())
    }

    pub fn join(parts: impl IntoIterator<Item = Sql>, separator: &'static str) -> Self {
        Self::verbatim(parts.into_iter().map(|part| part.0).collect::<Vec<_>>().join(separator))
    }

    pub fn replace(&self, placeholder: &str, with: &Sql) -> Self {
        Self::verbatim(self.0.replace(placeholder, &with.0))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Display for Sql {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl SqlSafeStr for Sql {
    fn into_sql_str(self) -> SqlStr {
        AssertSqlSafe(self.0).into_sql_str()
    }
}

impl SqlSafeStr for &Sql {
    fn into_sql_str(self) -> SqlStr {
        self.clone().into_sql_str()
    }
}

/// A name. It stays bare only when it is lower case and has an underscore that no key word explains.
pub fn ident(name: &str) -> Sql {
    const KEY_WORD_STARTS: [&str; 5] = ["current_", "session_user", "system_user", "json_", "merge_action"];
    let plain = name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_')
        && name.contains('_')
        && !KEY_WORD_STARTS.iter().any(|start| name.starts_with(start));
    if plain { Sql::verbatim(name) } else { Sql::verbatim(format!("\"{}\"", name.replace('"', "\"\""))) }
}

/// A string constant that reads the same whatever `standard_conforming_strings` says.
pub fn literal(text: &str) -> Sql {
    let prefix = if text.contains('\\') { "E" } else { "" };
    Sql::verbatim(format!("{prefix}'{}'", text.replace('\\', "\\\\").replace('\'', "''")))
}

/// What [`sql!`](crate::sql!) accepts as a part.
pub trait Part: Display {}

impl Part for Sql {}
impl Part for u32 {}
impl Part for usize {}
impl Part for i64 {}
impl<T: Part> Part for &T {}

#[doc(hidden)]
pub fn part<T: Part>(part: T) -> T {
    part
}

/// `format!` for SQL. The pattern passes through `concat!`, which stops it from capturing variables unchecked.
#[macro_export]
macro_rules! sql {
    ($pattern:literal) => { $crate::sql::Sql::verbatim($pattern) };
    ($pattern:literal, $($name:ident = $part:expr),+ $(,)?) => {
        $crate::sql::Sql::verbatim(format!(concat!($pattern), $($name = $crate::sql::part(&$part)),+))
    };
    ($pattern:literal, $($part:expr),+ $(,)?) => {
        $crate::sql::Sql::verbatim(format!(concat!($pattern), $($crate::sql::part(&$part)),+))
    };
}
