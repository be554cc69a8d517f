//! Supabase serves a public bucket's files by their address, and asks no policy.

use arena_model::verdict::{Access, Who};
use arena_postgres::sql;
use arena_postgres::sql::literal;

use super::{PICTURES, USERS_FILES};
use crate::buckets;
use crate::fix::Fix;
use crate::infer::names;
use crate::probe::{Bench, Draft, Ledger, Object, Step};

pub fn check(bench: &Bench, ledger: &mut Ledger) {
    let member = &bench.callers[0];
    for name in &bench.buckets.public {
        let id = literal(name);
        let cause = format!(
            "The bucket {name} is public, so anyone who has a file's address can fetch it, whatever the policies say."
        );
        let advice = format!(
            "Make it private, and hand out signed URLs. If it is meant, put `storage.objects: \
             {{public_when: {{bucket_id: [{name}]}}}}` under audit.objects."
        );
        let fix = Fix::new(advice, [sql!("UPDATE storage.buckets SET public = false WHERE id = {}", id)]);
        let evidence = format!("A policy lets users at the files of {name}, and storage.buckets marks it public.");
        let shown = Step::Arrange(sql!("SELECT id, public FROM storage.buckets WHERE id = {}", id));
        let proof = bench.proof(member, &[shown], &[], &evidence);
        let draft = Draft::new(
            if names::is_bucket_for_all(name) { PICTURES } else { USERS_FILES },
            Object::Bucket(name.clone()),
            &member.role,
            cause,
            fix,
        );
        let access = vec![Access::new(&buckets::title(name), Who::Anyone, "read")];
        ledger.add(Draft { evidence: vec![evidence], proof, access, ..draft });
    }
}
