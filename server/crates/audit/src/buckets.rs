//! Supabase keeps every bucket's files in one table, though each bucket has owners of its own: a tenant's folder here, a
//! user's there. So each is audited by itself, in a copy without the others' policies.

use std::collections::BTreeSet;

use anyhow::Result;
use arena_postgres::sql;
use arena_postgres::sql::ident;
use sqlx::{Executor, Row};

use crate::Config;
use crate::catalog::{Catalog, Policy};
use crate::copy::Copy;
use crate::parsed::Parsed;

pub const OBJECTS: &str = "storage.objects";
pub const COLUMN: &str = "bucket_id";

#[derive(Default)]
pub struct Buckets {
    /// Those that a policy names.
    pub named: Vec<String>,
    /// The one whose policies the copy has.
    pub current: Option<String>,
    /// Those that users reach and that are served to anyone, where the config does not say that this is meant.
    pub public: Vec<String>,
}

pub fn table(catalog: &Catalog) -> Option<usize> {
    catalog.relations.iter().position(|relation| relation.title() == OBJECTS && relation.column(COLUMN).is_some())
}

fn policies(catalog: &Catalog) -> impl Iterator<Item = &Policy> {
    table(catalog).into_iter().flat_map(|objects| &catalog.relations[objects].policies)
}

/// The buckets that a policy is about. With none, it is about all.
pub fn named_by(policy: &Policy) -> BTreeSet<String> {
    let in_condition = |condition: &Parsed| {
        // A restrictive policy binds every bucket, unless it starts by sparing all but one.
        let (operator, tests) = match condition.tree.joined_by("or")[..] {
            _ if policy.is_permissive => ("=", condition.tree.comparisons().collect()),
            [first, _, ..] => ("<>", Vec::from_iter(first.bare().comparison())),
            _ => return Vec::new(),
        };
        let sides = tests.iter().filter(|one| one.operator == operator).flat_map(|one| one.both_ways());
        let of_the_column = sides.filter(|(side, _)| side.reference().is_some_and(|own| own.name == COLUMN));
        of_the_column.flat_map(|(_, other)| other.constants()).collect()
    };
    policy.conditions().flat_map(in_condition).collect()
}

impl Buckets {
    /// Drops the policies of all but the bucket at `position` from the copy, and tells `config` which are public.
    pub async fn single_out(position: usize, copy: &Copy, catalog: &Catalog, config: &mut Config) -> Result<Self> {
        let permissive: Vec<_> = policies(catalog).filter(|policy| policy.is_permissive).map(named_by).collect();
        if permissive.is_empty() {
            return Ok(Self::default());
        }
        let named = Vec::from_iter(permissive.iter().flatten().cloned().collect::<BTreeSet<_>>());
        let (current, mut auditor) = (named.get(position).cloned(), copy.as_auditor().await?);
        for (policy, own) in policies(catalog).map(|policy| (policy, named_by(policy))) {
            if !own.is_empty() && current.as_ref().is_some_and(|current| !own.contains(current)) {
                auditor.execute(sql!("DROP POLICY {} ON storage.objects", ident(&policy.name))).await?;
            }
        }
        // A copy of a live database has no rows.
        let rows =
            auditor.fetch_all("SELECT id::text FROM storage.buckets WHERE public ORDER BY 1").await.unwrap_or_default();
        let declared = config.object(OBJECTS).map(|own| own.public_values(COLUMN)).unwrap_or_default();
        let is_reached = |name: &String| permissive.iter().any(|own| own.is_empty() || own.contains(name));
        let public = rows.iter().map(|row| row.get(0)).filter(|name| is_reached(name) && !declared.contains(name));
        let public: Vec<String> = public.filter(|_| !config.is_public(OBJECTS)).collect();
        if !public.is_empty() {
            let all = [declared, public.clone()].concat();
            config.objects.entry(OBJECTS.into()).or_default().public_when.insert(COLUMN.into(), all.into());
        }
        Ok(Self { named, current, public })
    }

    /// A relation's name in a report. A baseline that accepts a fault of one bucket must not accept another's.
    pub fn title(&self, relation: String) -> String {
        self.current
            .as_ref()
            .filter(|_| relation == OBJECTS && self.named.len() > 1)
            .map_or(relation, |bucket| title(bucket))
    }
}

pub fn title(bucket: &str) -> String {
    format!("{OBJECTS} in {bucket}")
}
