//! Supabase keeps every bucket's files in one table, though each bucket has owners of its own: a tenant's folder here, a
//! user's there. So each is audited by itself, in a copy without the others' policies.

use std::collections::BTreeSet;

use anyhow::Result;
use arena_postgres::sql;
use arena_postgres::sql::{ident, literal};
use sqlx::{Executor, Row};

use crate::Config;
use crate::catalog::{Catalog, Policy};
use crate::copy::Copy;
use crate::text::expression::{comparisons, constants, reference};
use crate::text::lexer::tokens;

pub const OBJECTS: &str = "storage.objects";
pub const COLUMN: &str = "bucket_id";

pub struct Bucket {
    pub name: String,
    /// Its files are served to anyone, whatever the policies say.
    pub is_public: bool,
    /// Whether the config says that this is meant.
    pub is_declared_public: bool,
}

pub fn table(catalog: &Catalog) -> Option<usize> {
    catalog.relations.iter().position(|relation| relation.title() == OBJECTS && relation.column(COLUMN).is_some())
}

fn policies(catalog: &Catalog) -> impl Iterator<Item = &Policy> {
    table(catalog).into_iter().flat_map(|objects| &catalog.relations[objects].policies)
}

/// The buckets that a policy is about. With none, it is about all.
pub fn named_by(policy: &Policy) -> BTreeSet<String> {
    let in_condition = |condition: &str| {
        let tokens = tokens(condition);
        if !policy.is_permissive {
            // Any other restrictive policy also binds the buckets that it does not name.
            let start = format!("(({COLUMN} IS DISTINCT FROM '");
            let spares_the_others = condition.starts_with(&start) && tokens.get(10).is_some_and(|token| token.is("or"));
            return Vec::from_iter(spares_the_others.then(|| tokens[6].string()).flatten());
        }
        let equalities = comparisons(&tokens).into_iter().filter(|one| one.operator == "=");
        let sides = equalities.flat_map(|one| [one.sides, [one.sides[1], one.sides[0]]]);
        let is_the_column = |side| reference(side).is_some() && side.last().is_some_and(|last| last.is(COLUMN));
        sides.filter(|[side, _]| is_the_column(*side)).flat_map(|[_, other]| constants(other)).collect()
    };
    policy.conditions().flat_map(in_condition).collect()
}

pub fn all(catalog: &Catalog) -> Vec<String> {
    Vec::from_iter(policies(catalog).filter(|policy| policy.is_permissive).flat_map(named_by).collect::<BTreeSet<_>>())
}

impl Bucket {
    /// Drops the policies of other buckets from the copy, and tells `config` if this one is public.
    pub async fn single_out(name: &str, copy: &Copy, catalog: &Catalog, config: &mut Config) -> Result<Self> {
        let mut auditor = copy.as_auditor().await?;
        for (policy, named) in policies(catalog).map(|policy| (policy, named_by(policy))) {
            if !named.is_empty() && !named.contains(name) {
                auditor.execute(sql!("DROP POLICY {} ON storage.objects", ident(&policy.name))).await?;
            }
        }
        // A copy of a live database has no rows.
        let row = auditor.fetch_optional(sql!("SELECT public FROM storage.buckets WHERE id = {}", literal(name))).await;
        let is_public = row.ok().flatten().is_some_and(|row| row.try_get(0).unwrap_or(false));
        let is_declared_public = config
            .object(OBJECTS)
            .is_some_and(|own| own.public || own.public_when.get(COLUMN).is_some_and(|own| own == name));
        if is_public {
            config.objects.entry(OBJECTS.into()).or_default().public_when.insert(COLUMN.into(), name.into());
        }
        Ok(Self { name: name.into(), is_public, is_declared_public })
    }
}
