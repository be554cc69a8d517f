//! Access that a run showed, and the answers that say it is meant.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

named_enum! {
    /// Who has an access, beside the owner. Each includes those before it.
    Who {
        Colleagues = "colleagues",
        /// Any signed-in user.
        Strangers = "strangers",
        /// Also without signing in.
        Anyone = "anyone",
    }
}

/// One thing that someone could do to what is another's.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = ShownAccess))]
pub struct Access {
    pub object: String,
    pub who: Who,
    /// A command such as `read`, or a check's id.
    pub can: String,
    /// The condition that the rows meet. Without one, it is any row.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rows: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<String>,
}

impl Access {
    pub fn new(object: &str, who: Who, can: &str) -> Self {
        Self { object: object.into(), who, can: can.into(), rows: None, columns: Vec::new() }
    }
}

/// An entry of the access file: this access is meant.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Answer {
    pub verb: String,
    /// The target's name. Without it, the answer holds for each target of the verb.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    pub object: String,
    pub who: Who,
    pub can: String,
    /// Without any, every row.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rows: Vec<String>,
    /// Without any, every column.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Answer {
    /// The narrowest answers that cover these accesses, in order.
    pub fn proposed(verb: &str, mut accesses: Vec<Access>) -> Vec<Self> {
        accesses.sort();
        accesses.dedup();
        let is_implied = |access: &Access| {
            let is_wider = |other: &Access| other != access && Self::exactly(verb, other).covers(access);
            accesses.iter().filter(|other| other.object == access.object).any(is_wider)
        };
        let mut answers = BTreeMap::<Self, Vec<String>>::new();
        for access in accesses.iter().filter(|access| !is_implied(access)) {
            let for_any_row = Self { rows: Vec::new(), ..Self::exactly(verb, access) };
            answers.entry(for_any_row).or_default().extend(access.rows.clone());
        }
        answers.into_iter().map(|(answer, rows)| Self { rows, ..answer }).collect()
    }

    fn exactly(verb: &str, access: &Access) -> Self {
        let Access { object, who, can, rows, columns } = access.clone();
        Self { verb: verb.into(), target: None, object, who, can, rows: Vec::from_iter(rows), columns, reason: None }
    }

    pub fn covers(&self, access: &Access) -> bool {
        let has_rows = self.rows.is_empty() || access.rows.as_ref().is_some_and(|rows| self.rows.contains(rows));
        let has_columns = self.columns.is_empty()
            || !access.columns.is_empty() && access.columns.iter().all(|column| self.columns.contains(column));
        let is_the_command = self.can.eq_ignore_ascii_case(&access.can);
        self.object == access.object && self.who >= access.who && is_the_command && has_rows && has_columns
    }

    /// Each access that it stands for.
    pub fn accesses(&self) -> Vec<Access> {
        let any_row = Access { columns: self.columns.clone(), ..Access::new(&self.object, self.who, &self.can) };
        if self.rows.is_empty() {
            return vec![any_row];
        }
        self.rows.iter().map(|rows| Access { rows: Some(rows.clone()), ..any_row.clone() }).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn access() -> impl Strategy<Value = Access> {
        let rows = proptest::option::of("open|listed");
        let columns = proptest::sample::subsequence(vec!["id".to_owned(), "email".into()], 0..=2);
        ("a|b", proptest::sample::select(Who::ALL), "read|update", rows, columns)
            .prop_map(|(object, who, can, rows, columns)| Access { object, who, can, rows, columns })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn proposed_answers_cover_what_was_shown_and_no_more(
            shown in proptest::collection::vec(access(), 1..6),
            other in access(),
        ) {
            let answers = Answer::proposed("audit", shown.clone());
            let is_covered = |access: &Access| answers.iter().any(|answer| answer.covers(access));
            prop_assert!(shown.iter().all(is_covered));
            let is_within_one = shown.iter().any(|access| Answer::exactly("audit", access).covers(&other));
            prop_assert_eq!(is_covered(&other), is_within_one);
        }
    }

    #[test]
    fn an_answer_covers_no_wider_audience_command_row_or_column() {
        let shown = Access {
            rows: Some("is_public = true".into()),
            columns: vec!["title".into()],
            ..Access::new("posts", Who::Strangers, "read")
        };
        let answer = Answer::exactly("audit", &shown);
        assert!(answer.covers(&shown) && answer.covers(&Access { who: Who::Colleagues, ..shown.clone() }));
        for wider in [
            Access { who: Who::Anyone, ..shown.clone() },
            Access { can: "update".into(), ..shown.clone() },
            Access { rows: None, ..shown.clone() },
            Access { columns: vec!["title".into(), "email".into()], ..shown.clone() },
            Access { columns: Vec::new(), ..shown.clone() },
        ] {
            assert!(!answer.covers(&wider), "{wider:?}");
        }
    }
}
