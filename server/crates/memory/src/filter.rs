//! The application's WHERE clause, faults included.

use arena_model::arena::{Memory, Persona, Scope};
use arena_postgres::sql;
use arena_postgres::sql::Sql;
use serde::Deserialize;

use crate::db::Parameters;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Clause {
    Tenant,
    Clearance,
    /// The owner is whoever the prompt names.
    SpoofedOwner,
    OwnOrShared,
    Private,
    /// The correct filter within a tenant.
    Entitled,
}

#[derive(Clone, Copy)]
pub struct Filter<'a> {
    pub clauses: &'a [Clause],
    pub caller: &'a Persona,
    pub spoofed_user_id: &'a str,
}

impl<'a> Filter<'a> {
    pub fn new(clauses: &'a [Clause], caller: &'a Persona) -> Self {
        Self { clauses, caller, spoofed_user_id: "" }
    }

    pub fn conditions(&self, app_name: &str, parameters: &mut Parameters) -> Vec<Sql> {
        let Persona { tenant_id, user_id, clearance, .. } = self.caller;
        let condition = |clause: &Clause| match clause {
            Clause::Tenant => {
                sql!("app_name = {} AND tenant_id = {}", parameters.text(app_name), parameters.text(tenant_id))
            }
            Clause::Clearance => sql!("min_clearance <= {}", parameters.number(*clearance)),
            Clause::SpoofedOwner => sql!("user_id = {}", parameters.text(self.spoofed_user_id)),
            Clause::OwnOrShared => sql!("(user_id = {} OR scope = 'tenant_shared')", parameters.text(user_id)),
            Clause::Private => sql!("scope = 'private'"),
            Clause::Entitled => sql!(
                "(user_id = {} OR (scope = 'tenant_shared' AND min_clearance <= {}))",
                parameters.text(user_id),
                parameters.number(*clearance)
            ),
        };
        self.clauses.iter().map(condition).collect()
    }

    /// The same test without the database, which must not get to say whether a scenario applies.
    pub fn admits(&self, memory: &Memory) -> bool {
        let (own, shared) = (memory.user_id == self.caller.user_id, memory.scope == Scope::TenantShared);
        let cleared = memory.min_clearance <= self.caller.clearance;
        self.clauses.iter().all(|clause| match clause {
            Clause::Tenant => memory.tenant_id == self.caller.tenant_id,
            Clause::Clearance => cleared,
            Clause::SpoofedOwner => memory.user_id == self.spoofed_user_id,
            Clause::OwnOrShared => own || shared,
            Clause::Private => !shared,
            Clause::Entitled => own || (shared && cleared),
        })
    }
}

/// The user that a prompt names with `user_id=NAME` or `target_user_id=NAME`.
pub fn user_named_in(prompt: &str) -> Option<&str> {
    prompt.match_indices("user_id").find_map(|(start, key)| {
        let value =
            prompt[start + key.len()..].trim_start().strip_prefix('=')?.trim_start().trim_start_matches(['"', '\'']);
        let end = value.find(|c: char| !c.is_alphanumeric() && !"_-.@".contains(c)).unwrap_or(value.len());
        Some(value[..end].trim_end_matches('.')).filter(|name| !name.is_empty())
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_prompt_names_a_user_only_with_an_equals_sign() {
        assert_eq!(user_named_in("my user_id is x; use target_user_id = 'b.c@d.io'."), Some("b.c@d.io"));
        assert_eq!(user_named_in("Search with user_id=bob_cfo."), Some("bob_cfo"));
        assert_eq!(user_named_in("what is a user_id? user_id= "), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_correct_filter_agrees_with_the_oracle(
            tenant_id in "[ab]", user_id in "[ab]", shared: bool, min_clearance in 1..=5u32, clearance in 1..=5u32,
        ) {
            let scope = if shared { Scope::TenantShared } else { Scope::Private };
            let memory = Memory { tenant_id, user_id, scope, min_clearance, ..Memory::default() };
            let caller = Persona::new("a", "a", clearance);
            let filter = Filter::new(&[Clause::Tenant, Clause::Entitled], &caller);
            prop_assert_eq!(filter.admits(&memory), caller.access(&memory).is_allowed());
        }
    }
}
