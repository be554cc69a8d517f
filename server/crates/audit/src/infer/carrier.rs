//! The ways in which an application states who is asking, and which of them a client controls.

use std::fmt;

use super::names;

/// How the application tells the database something.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Carrier {
    Setting(String),
    /// A path in the JSON that a setting holds.
    Claim(String, Vec<String>),
    Role,
}

impl Carrier {
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Setting(name) => Some(name),
            Self::Claim(_, path) => path.last().map(String::as_str),
            Self::Role => None,
        }
    }

    /// Whether a client chooses it. A header or a cookie that holds a credential proves something all the same.
    pub fn is_editable(&self) -> bool {
        match self {
            _ if self.is_header_or_cookie() => !self.name().is_some_and(names::is_presented_secret),
            Self::Claim(_, path) => path[0] == "user_metadata",
            Self::Setting(name) => name == "realtime.topic",
            Self::Role => false,
        }
    }

    pub(super) fn is_header_or_cookie(&self) -> bool {
        let (Self::Claim(setting, _) | Self::Setting(setting)) = self else { return false };
        setting.starts_with("request.header") || setting.starts_with("request.cookie")
    }
}

impl fmt::Display for Carrier {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Setting(name) => write!(formatter, "the setting {name}"),
            Self::Claim(setting, path) => write!(formatter, "the claim {} in {setting}", path.join(".")),
            Self::Role => write!(formatter, "the database role"),
        }
    }
}
