//! `--fix`: writes a migration, and proves it on a new copy.

use anyhow::Result;
use arena_model::Progress;
use arena_model::audit::{AuditReport, FixResult};
use arena_model::verdict::Finding;
use arena_postgres::Home;

use crate::Spec;
use crate::checks::NO_POLICIES;
use crate::fix::Fix;
use crate::pass::Pass;
use crate::schema::Schema;

/// One fix can uncover a fault that it hid, as revoking BYPASSRLS does.
const MOST_ROUNDS: usize = 4;
pub const MIGRATION_HEADER: &str =
    "-- Written by `leak-arena audit --fix`, and tested on a copy of the schema. Review it before you apply it.\n";

#[derive(Default)]
struct Migration {
    text: String,
    written: Fix,
    notes: Vec<String>,
}

impl Migration {
    /// Returns whether the fix added anything.
    fn add(&mut self, reason: &str, fix: &Fix) -> bool {
        let new = Fix::new(
            "",
            fix.statements.iter().filter(|statement| !self.written.statements.contains(statement)).cloned(),
        );
        if new.statements.is_empty() {
            return false;
        }
        // A name can hold a line break, which would end the comment.
        self.text += &format!("\n-- {}\n{}", reason.replace(|c: char| c.is_control(), " "), new.script());
        let duty = fix.duty().map(String::from);
        self.notes.extend(duty.filter(|duty| !self.notes.contains(duty)));
        self.written.extend(new);
        true
    }
}

pub async fn repair(schema: &Schema, spec: &Spec, first: &Pass, home: &Home, progress: &Progress) -> Result<FixResult> {
    let (mut migration, mut latest) = (Migration::default(), None::<Pass>);
    let failures = |pass: &Pass| open(pass, Finding::fails);
    let mut found = failures(first);
    for _ in 0..MOST_ROUNDS {
        let fixes = &latest.as_ref().unwrap_or(first).fixes;
        if fixes.iter().filter(|(reason, fix)| migration.add(reason, fix)).count() == 0 {
            break;
        }
        progress.log("Auditing again, with the migration applied.");
        let pass = latest.insert(schema.audit(spec, &migration.text, home, progress).await?);
        let uncovered: Vec<String> = failures(pass).into_iter().filter(|key| !found.contains(key)).collect();
        found.extend(uncovered);
    }
    if spec.seal {
        let before = latest.as_ref().unwrap_or(first);
        found.extend(
            before
                .head
                .findings
                .iter()
                .filter(|finding| finding.check == "self_set_identity" && !finding.fails() && before.sealing.is_ok())
                .map(key),
        );
        match before.sealing.clone() {
            Ok(sealing) => {
                migration
                    .add("Sealed identity: policies believe only claims that the application has signed.", &sealing);
                latest = Some(schema.audit(spec, &migration.text, home, progress).await?);
            }
            Err(why) => migration.notes.push(why.into()),
        }
    }
    let last = latest.as_ref().unwrap_or(first);
    let still_open = open(last, |_| true);
    let (remaining, closed) = found.into_iter().partition(|known| still_open.contains(known));
    let new_gaps = last.head.gaps.iter().filter(|gap| !first.head.gaps.contains(gap));
    migration.notes.extend(new_gaps.map(|gap| format!("{}: {}", gap.object, gap.reason)));
    let body = if migration.text.is_empty() {
        "-- There is nothing that it can fix.\n".into()
    } else {
        format!("BEGIN;\n{}\nCOMMIT;\n", migration.text)
    };
    Ok(FixResult {
        migration: format!("{MIGRATION_HEADER}{body}"),
        outcome: last.head.outcome(),
        closed,
        remaining,
        owners_lost: lost(&first.report, &last.report),
        notes: migration.notes,
    })
}

/// The findings that are wanted, and the one question that has a fix.
fn open(pass: &Pass, is_wanted: fn(&Finding) -> bool) -> Vec<String> {
    let asked = pass.head.questions.iter().filter(|question| question.check == NO_POLICIES.id);
    let findings = pass.head.findings.iter().filter(|finding| is_wanted(finding)).map(key);
    findings.chain(asked.map(|question| format!("{} {}", question.check, question.object))).collect()
}

fn key(finding: &Finding) -> String {
    format!("{} {}", finding.check, finding.object)
}

/// What the application's role could do to its own rows before, and cannot after.
fn lost(before: &AuditReport, after: &AuditReport) -> Vec<String> {
    let each = before.coverage.objects.iter().filter_map(|old| {
        let new = after.coverage.objects.iter().find(|new| new.object == old.object)?.access.first()?;
        let gone: Vec<&str> =
            old.access.first()?.own.iter().filter(|command| !new.own.contains(command)).map(String::as_str).collect();
        (!gone.is_empty()).then(|| format!("{} on {}", gone.join(", "), old.object))
    });
    each.collect()
}
