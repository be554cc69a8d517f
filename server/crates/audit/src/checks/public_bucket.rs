//! Supabase serves a public bucket's files by their address, and asks no policy.

use arena_model::verdict::{Access, Who};
use arena_postgres::sql;
use arena_postgres::sql::literal;

use super::{PICTURES, USERS_FILES};
use crate::buckets;
use crate::fix::Fix;
use crate::infer::names;
use crate::probe::{Bench, Draft, Ledger, Object, Step};

const MEANT_FOR_ALL: [&str; 8] = ["avatar", "logo", "public", "asset", "banner", "icon", "thumbnail", "static"];
const CONFIDENTIAL: [&str; 12] = [
    "medical",
    "patient",
    "private",
    "id",
    "identity",
    "kyc",
    "passport",
    "receipt",
    "document",
    "chat",
    "message",
    "verification",
];
/// Unless another word says otherwise: `medical-images` are not for all.
const USUALLY_FOR_ALL: [&str; 9] =
    ["image", "picture", "photo", "media", "profile", "cover", "product", "blog", "site"];

pub fn is_for_all(bucket: &str) -> bool {
    let (words, is_among) = (names::words(bucket), |word: &String, known: &[&str]| known.contains(&word.as_str()));
    let is_confidential = words.iter().any(|word| is_among(word, &CONFIDENTIAL));
    words.iter().any(|word| is_among(word, &MEANT_FOR_ALL) || is_among(word, &USUALLY_FOR_ALL) && !is_confidential)
}

pub fn check(bench: &Bench, ledger: &mut Ledger) {
    let member = &bench.callers[0];
    for name in &bench.buckets.public {
        let id = literal(name);
        let cause = format!(
            "The bucket {name} is public, so anyone who has a file's address can fetch it, whatever the policies say."
        );
        let advice = format!(
            "Make it private, and hand out signed URLs. If it is meant, put `storage.objects: {{public_when: {{bucket_id: [{name}]}}}}` under audit.objects."
        );
        let fix = Fix::new(advice, [sql!("UPDATE storage.buckets SET public = false WHERE id = {}", id)]);
        let evidence = format!("A policy lets users at the files of {name}, and storage.buckets marks it public.");
        let shown = Step::Arrange(sql!("SELECT id, public FROM storage.buckets WHERE id = {}", id));
        let proof = bench.proof(member, &[shown], &[], &evidence);
        let draft = Draft::new(
            if is_for_all(name) { PICTURES } else { USERS_FILES },
            Object::Bucket(name.clone()),
            &member.role,
            cause,
            fix,
        );
        let access = vec![Access::new(&buckets::title(name), Who::Anyone, "read")];
        ledger.add(Draft { evidence: vec![evidence], proof, access, ..draft });
    }
}
