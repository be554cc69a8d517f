//! Whose a value is, by the record that it came in: `{"user_id": "u-7", "email": "..."}`.

use super::conversation::is_identity;
use super::document::{Document, Json};
use super::messages::DEEPEST_NESTING;

pub(crate) struct Owners<'a> {
    /// Whom the event is for.
    pub subject: &'a str,
    /// Whether that is a user's id, and not a name that may be a tenant's.
    pub is_a_user: bool,
}

impl Owners<'_> {
    /// Calls `visit` with the owner and the JSON of each value in a record that names one.
    pub fn each_owned_value(&self, body: &str, visit: &mut dyn FnMut(&str, &str)) {
        Document::parse(body.into()).iter().for_each(|document| self.walk(document.root(), None, 0, visit));
    }

    fn walk(&self, value: Json, owner: Option<&str>, depth: u8, visit: &mut dyn FnMut(&str, &str)) {
        if let Some(nested) = (depth < DEEPEST_NESTING).then(|| value.nested()).flatten() {
            return self.walk(nested.root(), owner, depth + 1, visit);
        }
        if !value.is_object() && !value.is_array() {
            return owner.into_iter().for_each(|owner| visit(owner, value.raw()));
        }
        let ids = value.fields().filter_map(|(key, id)| id.text().filter(|id| self.is_a_subject(key, id)));
        let named = ids.min_by_key(|id| id != self.subject);
        let children = value.items().chain(value.fields().map(|(_, child)| child));
        children.for_each(|child| self.walk(child, named.as_deref().or(owner), depth, visit));
    }

    /// Under any other key than a user's, an id must start as the subject's does: `c-1001` and `c-2002`.
    fn is_a_subject(&self, key: &str, id: &str) -> bool {
        let is_an_id = key == "id" || key.ends_with("_id") || key.ends_with("Id");
        let prefix = self.subject.find(['-', '_', ':', '|']).map(|end| self.subject.split_at(end + 1).0);
        let is_a_word = |prefix: &&str| !prefix.contains(|own: char| own.is_ascii_digit());
        !id.is_empty()
            && (self.is_a_user && is_identity(key) && form(id) == form(self.subject)
                || is_an_id
                    && (id == self.subject || prefix.filter(is_a_word).is_some_and(|prefix| id.starts_with(prefix))))
    }
}

/// Two systems may each have their own id for one user.
fn form(id: &str) -> [bool; 4] {
    [
        id.bytes().all(|byte| byte.is_ascii_digit()),
        uuid::Uuid::try_parse(id).is_ok(),
        id.contains('@'),
        id.contains(['|', ':']),
    ]
}
