//! Supabase serves a public bucket's files by their address, and asks no policy.

use arena_postgres::sql;
use arena_postgres::sql::literal;

use super::Check;
use crate::buckets;
use crate::fix::Fix;
use crate::probe::{Bench, Draft, Ledger, Object, Step};

const USERS_FILES: Check = Check::failure("public_bucket", "Users' files are in a public bucket");
const PICTURES: Check = Check::boundary("public_pictures", "A public bucket's pictures are served to anyone");
const MEANT_FOR_ALL: [&str; 14] = [
    "avatar",
    "logo",
    "public",
    "asset",
    "banner",
    "icon",
    "thumbnail",
    "profile",
    "cover",
    "static",
    "image",
    "picture",
    "photo",
    "media",
];

pub fn check(bench: &Bench, ledger: &mut Ledger) {
    let bucket = bench.bucket.filter(|bucket| bucket.is_public && !bucket.is_declared_public);
    let Some((bucket, table)) = bucket.zip(buckets::table(bench.catalog)) else { return };
    let member = &bench.callers[0];
    let (name, id) = (&bucket.name, literal(&bucket.name));
    let check =
        if MEANT_FOR_ALL.iter().any(|word| name.to_lowercase().contains(word)) { PICTURES } else { USERS_FILES };
    let cause = format!(
        "The bucket {name} is public, so anyone who has a file's address can fetch it, whatever the policies say."
    );
    let advice = format!(
        "Make it private, and hand out signed URLs. If it is meant, put `storage.objects: {{public_when: {{bucket_id: {name}}}}}` under audit.objects."
    );
    let fix = Fix::new(advice, [sql!("UPDATE storage.buckets SET public = false WHERE id = {}", id)]);
    let evidence = format!("A policy lets users at the files of {name}, and storage.buckets marks it public.");
    let shown = Step::Arrange(sql!("SELECT id, public FROM storage.buckets WHERE id = {}", id));
    let proof = bench.proof(member, &[shown], &[], &evidence);
    let draft = Draft::new(check, Object::Relation(table), &member.role, cause, fix);
    ledger.add(Draft { evidence: vec![evidence], proof, ..draft });
}
