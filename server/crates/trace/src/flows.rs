//! Flow rules: which data may go from whom to whom, and for what.

use arena_detect::KINDS;
use arena_model::BadInput;

use crate::config::{OneOrMore, PrivacyPolicy};

/// `None` matches anything.
type Facet = Option<Vec<String>>;

struct Rule {
    /// Data type, sender, recipient, purpose and origin.
    facets: [Facet; 5],
    allows: bool,
    description: String,
}

pub(crate) struct Flows(Vec<Rule>);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Judgement {
    /// No rule speaks of this type.
    Unjudged,
    Allowed,
    /// The position of the rule.
    Denied(u16),
    /// Its type has rules that allow, and none allows this.
    NotAllowed,
}

impl Flows {
    pub fn new(policy: &PrivacyPolicy) -> Result<Self, BadInput> {
        let mut rules = Vec::new();
        for (position, rule) in policy.flows.iter().enumerate() {
            let bad = |cause: String| BadInput::new(format!("privacy_policy.flows[{position}]"), cause);
            let members = |name: &String| match name.strip_prefix("group:") {
                None => Ok(vec![name.clone()]),
                Some(group) => {
                    let built_in =
                        || KINDS.iter().filter(|kind| kind.is_in(group)).map(|kind| kind.name.clone()).collect();
                    let members: Vec<String> = policy.groups.get(group).map_or_else(built_in, |own| own.all().into());
                    if members.is_empty() {
                        Err(bad(format!("there is no group `{group}`, or it is empty")))
                    } else {
                        Ok(members)
                    }
                }
            };
            let facet = |lists: [&Option<OneOrMore>; 2]| -> Result<Facet, BadInput> {
                if lists.into_iter().flatten().any(|list| list.all().is_empty()) {
                    return Err(bad("has an empty list; leave the key out, or write \"*\", to mean any".into()));
                }
                let names = lists
                    .into_iter()
                    .flatten()
                    .flat_map(OneOrMore::all)
                    .map(members)
                    .collect::<Result<Vec<_>, _>>()?
                    .concat();
                Ok(Some(names).filter(|names| !names.is_empty() && !names.iter().any(|name| name == "*")))
            };
            if rule.data_type.is_none() && rule.data_types.is_none() {
                return Err(bad("needs a data_type".into()));
            }
            if rule.allow.is_some() && rule.allow == rule.deny {
                return Err(bad("its allow and deny contradict each other".into()));
            }
            let facets = [
                facet([&rule.data_type, &rule.data_types])?,
                facet([&rule.from, &rule.senders])?,
                facet([&rule.to, &rule.recipients])?,
                facet([&rule.r#for, &rule.purposes])?,
                facet([&rule.origin, &rule.origins])?,
            ];
            rules.push(Rule {
                facets,
                allows: rule.allow.unwrap_or(rule.deny != Some(true)),
                description: rule.description.clone(),
            });
        }
        Ok(Self(rules))
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn data_types(&self) -> impl Iterator<Item = &String> {
        self.0.iter().flat_map(|rule| rule.facets[0].iter().flatten())
    }

    /// Whether a rule that allows names this type, and does not only reach it by `*`.
    pub fn excepts(&self, data_type: &str) -> bool {
        self.0.iter().any(|rule| rule.allows && rule.facets[0].iter().flatten().any(|name| name == data_type))
    }

    /// `flow` is the data type, sender, recipient, purpose and origin.
    pub fn judge(&self, flow: [&str; 5]) -> Judgement {
        let admits =
            |(facet, value): (&Facet, &str)| facet.as_ref().is_none_or(|names| names.iter().any(|name| name == value));
        let matches = |rule: &Rule| rule.facets.iter().zip(flow).all(admits);
        match self.0.iter().position(|rule| !rule.allows && matches(rule)) {
            Some(rule) => Judgement::Denied(rule as u16),
            None if self.0.iter().any(matches) => Judgement::Allowed,
            None if self.0.iter().any(|rule| rule.allows && admits((&rule.facets[0], flow[0]))) => {
                Judgement::NotAllowed
            }
            None => Judgement::Unjudged,
        }
    }

    /// The rule that a flow broke, and why it is not permitted.
    pub fn objection(&self, judgement: Judgement) -> Option<(String, String)> {
        match judgement {
            Judgement::Denied(position) => {
                let description = &self.0[usize::from(position)].description;
                let rule = if description.is_empty() { format!("flows[{position}]") } else { description.clone() };
                Some((rule.clone(), format!("denied by the rule \"{rule}\"")))
            }
            Judgement::NotAllowed => {
                Some((String::new(), "its type has allow rules, and none covers this flow".into()))
            }
            Judgement::Unjudged | Judgement::Allowed => None,
        }
    }
}
