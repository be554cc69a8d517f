//! The keys under which traces and records name a user or a tenant.

/// A record's `company_id` or `team_id` is more often a customer of the tenant, or a part of it.
pub const TENANT_NOUNS: [&str; 4] = ["tenant", "org", "organization", "organisation"];
const OTHER_TENANT_NOUNS: [&str; 3] = ["workspace", "company", "team"];

/// What a key is the id of: `user` for `user.id`, `enduser.id`, `metadata.userId` and `USER_ID`.
pub fn noun_of(key: &str) -> Option<&str> {
    let stem = ["_id", ".id", "-id", "Id", "ID"].iter().find_map(|ending| key.strip_suffix(ending))?;
    let stem = stem.trim_end_matches('_');
    stem.rsplit(['.', ':']).next().map(|noun| noun.trim_start_matches("x-"))
}

fn is_one_of(noun: &str, nouns: &[&str]) -> bool {
    nouns.iter().any(|own| own.eq_ignore_ascii_case(noun))
}

pub fn names_a_user(key: &str) -> bool {
    noun_of(key).is_some_and(|noun| is_one_of(noun, &["user", "enduser", "end_user"])) || key == "mlflow.trace.user"
}

/// The word that a key has for a tenant. The likeliest has the lowest rank.
pub fn tenant_noun(key: &str) -> Option<(usize, &'static str)> {
    let last = key.rsplit('.').next().unwrap_or(key);
    let noun = noun_of(key).or(is_one_of(last, &TENANT_NOUNS).then_some(last))?;
    let nouns = TENANT_NOUNS.into_iter().chain(OTHER_TENANT_NOUNS);
    nouns.enumerate().find(|(_, own)| own.eq_ignore_ascii_case(noun))
}

/// Two systems may each have their own id for one user. Ids of different forms therefore say nothing of each other.
pub fn form(id: &str) -> [bool; 4] {
    [
        id.bytes().all(|byte| byte.is_ascii_digit()),
        uuid::Uuid::try_parse(id).is_ok(),
        id.contains('@'),
        id.contains(['|', ':']),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_known_in_every_style() {
        for key in ["tenant.id", "tenantId", "ORG_ID", "ai.telemetry.metadata.orgId", "x-tenant-id", "app.tenant"] {
            assert!(tenant_noun(key).is_some() && !names_a_user(key), "{key}");
        }
        for key in ["user.id", "enduser.id", "userId", "traceloop.association.properties.user_id"] {
            assert!(names_a_user(key) && tenant_noun(key).is_none(), "{key}");
        }
        for key in ["cloud.account.id", "team", "organic_id", "superuser_id"] {
            assert!(!names_a_user(key) && tenant_noun(key).is_none(), "{key}");
        }
    }
}
