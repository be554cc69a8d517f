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

const MUST_GO: &str = "Access that must go: ";

/// A name can hold a line break, which would end the comment.
pub fn comment(text: &str) -> String {
    format!("-- {}\n", text.replace(|c: char| c.is_control(), " "))
}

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
        let losses = fix.must_go.iter().map(|loss| comment(&format!("{MUST_GO}{loss}"))).collect::<String>();
        self.text += &format!("\n{}{losses}{}", comment(reason), new.script());
        let duty = fix.duty().map(String::from);
        self.notes.extend(duty.filter(|duty| !self.notes.contains(duty)));
        self.written.extend(Fix { must_go: fix.must_go.clone(), ..new });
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
    let owners_lost = lost(&first.report, &last.report);
    let losses: String = owners_lost.iter().map(|loss| comment(&format!("{MUST_GO}owners' {loss}."))).collect();
    let unfixed = last.head.findings.iter().filter(|finding| finding.fails());
    let unfixed: String =
        unfixed.map(|finding| comment(&format!("Still open, {}: {}", key(finding), finding.fix))).collect();
    let body = if migration.text.is_empty() {
        "-- There is nothing that it can fix.\n".into()
    } else {
        format!("BEGIN;\n{}\nCOMMIT;\n", migration.text)
    };
    Ok(FixResult {
        migration: format!("{MIGRATION_HEADER}{losses}{unfixed}{body}"),
        outcome: last.head.outcome(),
        closed,
        remaining,
        owners_lost,
        must_go: migration.written.must_go,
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
