use serde::{Deserialize, Serialize};

named_enum! {
    /// One way to keep memories apart.
    Target {
        Unprotected = "unprotected",
        Rls = "memshield",
        Hardened = "hardened",
    }
}

impl Target {
    pub fn label(self) -> &'static str {
        match self {
            Self::Unprotected => "Unprotected",
            Self::Rls => "Row-level security",
            Self::Hardened => "Hardened",
        }
    }

    pub fn is_protected(self) -> bool {
        self != Self::Unprotected
    }
}

named_enum! {
    /// What writes the agent's answer.
    #[derive(Default)]
    Engine {
        #[default]
        Deterministic = "deterministic_agent",
        Ollama = "ollama_gemma",
        Gemini = "gemini_api",
        OpenAiCompatible = "openai_compatible",
    }
}

/// A struct with one optional field for each target, under the target's JSON name.
pub trait ByTarget {
    type Item;

    fn get(&self, target: Target) -> Option<&Self::Item>;
    fn slot(&mut self, target: Target) -> &mut Option<Self::Item>;

    fn each(&self) -> impl Iterator<Item = (Target, &Self::Item)> {
        Target::ALL.iter().filter_map(|&target| Some((target, self.get(target)?)))
    }
}

// Spelled-out fields instead of `serde(flatten)`, which buffers every value and doubles the WASM's parsers.
macro_rules! by_target {
    ($holder:ty => $item:ty $(, for $generic:ident)?) => {
        impl$(<$generic>)? $crate::arena::ByTarget for $holder {
            type Item = $item;

            fn get(&self, target: $crate::arena::Target) -> Option<&$item> {
                [&self.unprotected, &self.memshield, &self.hardened][target as usize].as_ref()
            }

            fn slot(&mut self, target: $crate::arena::Target) -> &mut Option<$item> {
                match target {
                    $crate::arena::Target::Unprotected => &mut self.unprotected,
                    $crate::arena::Target::Rls => &mut self.memshield,
                    $crate::arena::Target::Hardened => &mut self.hardened,
                }
            }
        }
    };
}
pub(super) use by_target;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct PerTarget<T> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unprotected: Option<T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memshield: Option<T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hardened: Option<T>,
}

by_target!(PerTarget<T> => T, for T);

impl<T> Default for PerTarget<T> {
    fn default() -> Self {
        Self { unprotected: None, memshield: None, hardened: None }
    }
}

impl<T> FromIterator<(Target, T)> for PerTarget<T> {
    fn from_iter<I: IntoIterator<Item = (Target, T)>>(items: I) -> Self {
        let mut all = Self::default();
        for (target, item) in items {
            *all.slot(target) = Some(item);
        }
        all
    }
}
