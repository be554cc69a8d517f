//! What a client of Supabase's API can and cannot do, where that differs from what its role may do in SQL.

use std::collections::HashMap;

use crate::catalog::{Catalog, Rights, Role};
use crate::copy::Copy;
use crate::probe::Object;
use crate::{Source, Spec, buckets};

/// Their tables have an API of their own.
const SERVED_ELSEWHERE: [&str; 2] = ["storage", "realtime"];

pub struct Api {
    schemas: Vec<String>,
    /// A config lists the schemas. Without one, the dashboard may have exposed more.
    is_stated: bool,
}

impl Api {
    /// None, unless the role is one that only Supabase's API acts as.
    pub fn of(spec: &Spec, copy: &Copy, catalog: &Catalog, login: &Role) -> Option<Self> {
        if !copy.is_supabase || !["anon", "authenticated"].contains(&login.name.as_str()) {
            return None;
        }
        let in_project = match &spec.source {
            Source::Sql(scripts) => scripts.supabase.as_ref().and_then(|config| config.api.schemas.clone()),
            _ => None,
        };
        let stated = spec.config.exposed_schemas.clone().or(in_project);
        let all = || catalog.functions.iter().map(|function| function.schema.clone()).collect();
        let uses_public = catalog.relations.iter().any(|relation| relation.schema == "public")
            || catalog.functions.iter().any(|function| function.schema == "public");
        let usual = if uses_public { vec!["api".into()] } else { all() };
        Some(Self { is_stated: stated.is_some(), schemas: stated.unwrap_or(usual) })
    }

    pub fn serves(&self, catalog: &Catalog, object: &Object) -> bool {
        let is_exposed = |schema: &String| schema == "public" || self.schemas.contains(schema);
        match object {
            Object::Function(at) => is_exposed(&catalog.functions[*at].schema),
            Object::Relation(at) => {
                let schema = &catalog.relations[*at].schema;
                !self.is_stated && !["auth", "vault"].contains(&schema.as_str())
                    || is_exposed(schema)
                    || SERVED_ELSEWHERE.contains(&schema.as_str())
            }
            _ => true,
        }
    }

    /// The Storage API sets a file's owner from the token.
    pub fn narrow(&self, catalog: &Catalog, rights: &mut HashMap<String, Rights>) {
        let all = rights.values_mut().flat_map(|rights| rights.relations.iter_mut().zip(&catalog.relations));
        for (grants, _) in all.filter(|(_, relation)| relation.title() == buckets::OBJECTS) {
            for columns in [&mut grants.insert, &mut grants.update] {
                columns.retain(|column| column != "owner" && column != "owner_id");
            }
        }
    }
}
