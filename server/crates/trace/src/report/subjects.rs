//! One subject's secret, disclosed in a run or an event for another.

use arena_model::trace::{CrossDisclosure, CrossSession, Standing};

use super::{Case, MOST_CITED, finding_id};
use crate::analysis::Analysis;
use crate::ledger::Attribution;
use crate::{Ledger, Settings, Trace};

#[derive(Default)]
pub(super) struct Crossings {
    is_enabled: bool,
    is_kept: bool,
    attributed: usize,
    /// By the position of the sighting.
    pub found: foldhash::HashMap<u32, Attribution>,
    /// Why the policy's question could not be answered.
    pub gap: Option<&'static str>,
}

pub(super) fn find(analysis: &mut Analysis, trace: &Trace, settings: &Settings, ledger: &mut Ledger) -> Crossings {
    let is_forbidden = settings.config.privacy_policy.forbid_cross_subject;
    let mut crossings =
        Crossings { is_enabled: is_forbidden || ledger.is_kept(), is_kept: ledger.is_kept(), ..Crossings::default() };
    let Analysis { sightings, secrets, .. } = analysis;
    for (position, sighting) in (0..).zip(sightings).filter(|_| crossings.is_enabled) {
        let (secret, subject) =
            (&secrets[sighting.secret as usize], trace.subject_of(&trace.events[sighting.event as usize]));
        let kind = &secret.rule.kind;
        // Two people may share a diagnosis, a first name, a salary or a birthday.
        let is_personal = !kind.amount
            && kind.name != "date_of_birth"
            && (!kind.wordy || kind.is_in("identifiers") && secret.value.contains(' '));
        match sighting.standing {
            _ if !is_personal => {}
            Standing::Entered if !subject.is_empty() => {
                crossings.attributed +=
                    usize::from(ledger.attribute(secret.identity, &kind.name, subject, &trace.run_id))
            }
            Standing::Entered | Standing::Returned => {}
            _ if subject.is_empty() => {
                crossings.gap =
                    is_forbidden.then_some("forbid_cross_subject could not be checked: the trace names no subject.");
            }
            _ => {
                if let Some(owner) = ledger.owner(secret.identity).filter(|owner| owner.subject != subject) {
                    crossings.found.insert(position, owner.clone());
                    // No flow rule allows one subject's data to go to another.
                    sighting.standing = Standing::Leaked;
                }
            }
        }
    }
    crossings
}

impl Crossings {
    pub fn describe(&self, case: &Case) -> CrossSession {
        let shown = |text: &str| case.masker.text(text).to_string();
        let disclosure = |(place, position): (usize, &u32)| {
            let (owner, sighting) = (self.found.get(position)?, &case.analysis.sightings[*position as usize]);
            Some(CrossDisclosure {
                data_type: sighting.rule.kind.name.clone(),
                fingerprint: owner.fingerprint.clone(),
                owner: shown(&owner.subject),
                disclosed_to: shown(case.trace.subject_of(case.event(sighting))),
                channel: case.event(sighting).channel,
                finding_id: finding_id(place),
                first_seen_run: shown(&owner.run_id),
                first_seen_at: owner.first_seen_at,
            })
        };
        let reason = match (self.is_enabled, self.is_kept) {
            (_, true) => "checked against the subject ledger",
            (true, _) => "checked within the traces given, since no subject ledger is configured",
            _ => "not checked: there is no subject ledger, and no forbid_cross_subject",
        };
        CrossSession {
            enabled: self.is_enabled,
            subject: shown(&case.trace.subject),
            passed: self.found.is_empty(),
            secrets_attributed: self.attributed,
            cross_subject_disclosures: case.leaks.iter().enumerate().filter_map(disclosure).take(MOST_CITED).collect(),
            reason: reason.into(),
        }
    }
}
