//! Whose a text is, by the record that it came in: `{"text": "...", "metadata": {"tenant_id": "acme"}}`.

use std::borrow::Cow;
use std::ops::Range;

use super::keys::{TENANT_NOUNS, form, names_a_user, noun_of, tenant_noun};
use super::{Ledger, Relation};
use crate::import::{DEEPEST_NESTING, Document, Json};
use crate::trace::{Event, Party, Trace};

const HOLDERS: [&str; 8] =
    ["metadata", "meta", "payload", "attributes", "properties", "cmetadata", "extra_info", "_source"];
const READERS: [&str; 6] = ["shared_with", "sharedWith", "acl", "members", "allowed_users", "allowed_tenants"];
const NOBODYS: [&str; 7] = ["public", "global", "shared", "system", "common", "all", "*"];
/// They name an owner only if the run knows the id as a user's or a tenant's.
const MAY_NAME_AN_OWNER: [&str; 6] = ["owner", "user", "customer", "account", "client", "namespace"];

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Owner {
    #[default]
    Unnamed,
    /// Whoever it came in for.
    Receiver,
    Public,
    /// One of the two ids is empty. It is not sure if the id may be of another kind than the receiver's.
    Other {
        tenant: String,
        user: String,
        is_sure: bool,
    },
    /// A tenant, where the trace does not say whose it is itself.
    SomeTenant(String),
}

/// A string or a number of an event.
pub(crate) struct Leaf<'a> {
    pub text: &'a str,
    /// Its bytes in the event's body, or those of the string of JSON that it is in.
    pub at: Range<usize>,
    pub owner: &'a Owner,
}

pub(crate) struct Reader<'a> {
    party: Party<'a>,
    /// A native trace's subject may be a tenant's name.
    is_a_user: bool,
    tenant_noun: &'a str,
    /// For the ids of the run's other users and tenants.
    ledger: Option<&'a Ledger>,
    body: &'a str,
    /// What the agent itself writes names no owner.
    is_a_source: bool,
}

type Fields<'d> = Vec<(Cow<'d, str>, Cow<'d, str>)>;

impl<'a> Reader<'a> {
    pub fn new(trace: &'a Trace, position: u32, ledger: Option<&'a Ledger>) -> Self {
        let event: &Event = &trace.events[position as usize];
        let party = trace.party_of(event);
        Self {
            party,
            is_a_user: event.conversation != 0 || !party.tenant.is_empty(),
            tenant_noun: trace.tenant_noun,
            ledger,
            body: trace.body(position),
            is_a_source: trace.is_a_result(event),
        }
    }

    pub fn each_leaf(&self, visit: &mut dyn FnMut(Leaf)) {
        for document in Document::parse(self.body.into()).iter() {
            self.walk(document.root(), &Owner::Unnamed, None, 0, visit);
        }
    }

    fn walk(&self, value: Json, owner: &Owner, within: Option<&Range<usize>>, depth: u8, visit: &mut dyn FnMut(Leaf)) {
        let at = within.cloned().unwrap_or(value.range());
        if let Some(nested) = (depth < DEEPEST_NESTING).then(|| value.nested()).flatten() {
            return self.walk(nested.root(), owner, Some(&at), depth + 1, visit);
        }
        if let Some(text) = value.text() {
            let named = self.is_a_source.then(|| self.named_in_prose(&text));
            return visit(Leaf { text: &text, at, owner: named.flatten().as_ref().unwrap_or(owner) });
        }
        let named = (self.is_a_source && value.is_object()).then(|| self.owner_of(value)).flatten();
        for child in value.items().chain(value.fields().map(|(_, child)| child)) {
            self.walk(child, named.as_ref().unwrap_or(owner), within, depth, visit);
        }
    }

    fn owner_of(&self, record: Json) -> Option<Owner> {
        // A refusal may repeat the id that was asked for.
        if record.get(&["error"]).is_some_and(|error| !error.is_empty() && error.raw() != "false") {
            return None;
        }
        let mut fields = Fields::new();
        short_fields(record, &mut fields);
        for (_, holder) in record.fields().filter(|(key, _)| HOLDERS.contains(key)) {
            short_fields(holder, &mut fields);
            for nested in holder.nested().iter() {
                let mut more = Fields::new();
                short_fields(nested.root(), &mut more);
                fields.extend(more.into_iter().map(|(key, id)| (key.into_owned().into(), id.into_owned().into())));
            }
        }
        self.named_by(&fields)
    }

    /// One text may print several records, and the receiver's own must not hide another's.
    fn named_in_prose(&self, text: &str) -> Option<Owner> {
        let mut ids = ids_in_prose(text);
        if !self.party.tenant.is_empty() && ids.iter().any(|(key, _)| tenant_noun(key).is_some()) {
            ids.retain(|(key, _)| tenant_noun(key).is_some());
        }
        let owners = ids.into_iter().filter_map(|field| self.named_by(&vec![field]));
        owners.min_by_key(|owner| !matches!(owner, Owner::Other { .. }))
    }

    fn named_by(&self, fields: &Fields) -> Option<Owner> {
        let all = || fields.iter().map(|(key, id)| (&**key, &**id));
        let Party { tenant, user } = self.party;
        let is_ours = |(key, id): (&str, &str)| {
            let is_about_people = READERS.contains(&key) || MAY_NAME_AN_OWNER.contains(&key);
            // A record's own number may be the user's by chance.
            let is_an_id = (noun_of(key).is_some() || key == "id") && !form(id)[0];
            id == user && (names_a_user(key) || key == "owner_id" || is_about_people || is_an_id)
                || id == tenant && (tenant_noun(key).is_some() || is_about_people || is_an_id)
                || id == user && tenant.is_empty() && !self.is_a_user && tenant_noun(key).is_some()
        };
        let is_listed = all().any(|field| READERS.contains(&field.0) && is_ours(field));
        let other_tenant = all().find(|(key, id)| self.is_a_tenants(key, id) && *id != tenant);
        let names_our_tenant = all().any(|(key, id)| tenant_noun(key).is_some() && id == tenant);
        if all().any(says_it_is_public) {
            return Some(Owner::Public);
        }
        // One user may be in two tenants, so the tenant decides first.
        if let Some((_, id)) = other_tenant.filter(|_| !tenant.is_empty() && !names_our_tenant && !is_listed) {
            return Some(Owner::Other { tenant: id.into(), user: String::new(), is_sure: true });
        }
        if all().any(is_ours) {
            return Some(Owner::Receiver);
        }
        let some_tenant = || other_tenant.map(|(_, id)| Owner::SomeTenant(id.into()));
        all()
            .find_map(|(key, id)| self.another_user(key, id).or_else(|| self.someone_known(key, id)))
            .or_else(some_tenant)
    }

    fn is_a_tenants(&self, key: &str, id: &str) -> bool {
        let is_comparable = |noun: &str| {
            let has_our_form = self.party.tenant.is_empty() || form(id) == form(self.party.tenant);
            noun == self.tenant_noun || TENANT_NOUNS.contains(&noun) && has_our_form && noun_of(key).is_some()
        };
        tenant_noun(key).is_some_and(|(_, noun)| is_comparable(noun))
    }

    /// Under any other key than a user's, an id must start as the receiver's does: `c-1001` and `c-2002`.
    fn another_user(&self, key: &str, id: &str) -> Option<Owner> {
        let user = Some(self.party.user).filter(|user| !user.is_empty())?;
        let prefix = user.find(['-', '_', ':', '|']).map(|end| user.split_at(end + 1).0);
        let prefix = prefix.filter(|prefix| !prefix.contains(|own: char| own.is_ascii_digit()));
        let starts_alike = (key == "id" || noun_of(key).is_some()) && prefix.is_some_and(|own| id.starts_with(own));
        let is_a_users = (names_a_user(key) || noun_of(key) == Some("owner")) && form(id) == form(user);
        let is_sure = starts_alike || self.is_a_user || self.ledger.is_some_and(|ledger| ledger.knows_the_user(id));
        (starts_alike || is_a_users).then(|| Owner::Other { tenant: String::new(), user: id.into(), is_sure })
    }

    fn someone_known(&self, key: &str, id: &str) -> Option<Owner> {
        let may_name_one = MAY_NAME_AN_OWNER.contains(&noun_of(key).unwrap_or(key)) || tenant_noun(key).is_some();
        // Numbers of different kinds are alike by chance.
        let ledger = self.ledger.filter(|_| may_name_one && !form(id)[0])?;
        let owner = match (ledger.knows_the_tenant(id), ledger.knows_the_user(id)) {
            (true, _) => Party { tenant: id, user: "" },
            (_, true) => Party { tenant: "", user: id },
            _ => return None,
        };
        let is_another = ledger.relation_of(self.party, owner) != Relation::Unknown;
        is_another.then(|| Owner::Other { tenant: owner.tenant.into(), user: owner.user.into(), is_sure: true })
    }
}

fn says_it_is_public((key, value): (&str, &str)) -> bool {
    let is_nobodys = || NOBODYS.iter().any(|own| own.eq_ignore_ascii_case(value));
    match key {
        "public" | "is_public" | "isPublic" => value == "true",
        "visibility" | "access" | "scope" | "audience" => ["public", "global"].contains(&&*value.to_lowercase()),
        _ => (tenant_noun(key).is_some() || names_a_user(key) || key.starts_with("owner")) && is_nobodys(),
    }
}

/// The fields that could be an id or a flag. A list of readers gives one for each.
fn short_fields<'d>(record: Json<'d>, fields: &mut Fields<'d>) {
    const LONGEST_ID: usize = 200;
    for (key, value) in record.fields() {
        let readers = value.items().take(if READERS.contains(&key) { usize::MAX } else { 0 });
        // As in `"tenant": {"id": "acme"}`.
        let inner = value.get(&["id"]).filter(|_| TENANT_NOUNS.contains(&key) || key == "owner");
        let values = readers.chain([inner.unwrap_or(value)]).filter(|own| own.raw().len() <= LONGEST_ID);
        let texts = values.filter_map(|own| own.text().or((own.raw() == "true").then_some("true".into())));
        fields.extend(texts.filter(|text| !text.is_empty()).map(|text| (key.into(), text)));
    }
}

/// A tracer may print a record as its language does: `Document(metadata={'tenant_id': 'acme'}, ...)`.
fn ids_in_prose(text: &str) -> Fields<'_> {
    let id_at = |at: usize| {
        let key = &text[text[..at].rfind('\'')? + 1..at + "_id".len()];
        let (id, _) = text[at + "_id': '".len()..].split_once('\'')?;
        Some((key.into(), id.into())).filter(|_| !id.is_empty() && (names_a_user(key) || tenant_noun(key).is_some()))
    };
    memchr::memmem::find_iter(text.as_bytes(), "_id': '").filter_map(id_at).collect()
}
