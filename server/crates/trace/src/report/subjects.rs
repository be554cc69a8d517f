//! One subject's secret, disclosed in a run or an event for another.

use arena_detect::{Followed, Follower};
use arena_model::trace::{CrossDisclosure, CrossSession, Standing};
use foldhash::HashMap;

use super::{Case, MOST_CITED, finding_id};
use crate::analysis::Analysis;
use crate::import::Owners;
use crate::ledger::Attribution;
use crate::{Ledger, Settings, Trace};

#[derive(Default)]
pub(super) struct Crossings {
    is_enabled: bool,
    is_kept: bool,
    attributed: usize,
    /// By the position of the sighting.
    pub found: HashMap<u32, Attribution>,
    /// Why the policy's question could not be answered.
    pub gap: Option<&'static str>,
    pub warning: Option<&'static str>,
}

pub(super) fn find(analysis: &mut Analysis, trace: &Trace, settings: &Settings, ledger: &mut Ledger) -> Crossings {
    let is_forbidden = settings.config.privacy_policy.forbid_cross_subject;
    let mut crossings =
        Crossings { is_enabled: is_forbidden || ledger.is_kept(), is_kept: ledger.is_kept(), ..Crossings::default() };
    let stated = if crossings.is_enabled { stated_owners(analysis, trace) } else { HashMap::default() };
    let Analysis { sightings, secrets, .. } = analysis;
    let has_allowed = sightings.iter().any(|sighting| sighting.standing == Standing::Allowed);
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
                let owner = stated.get(&sighting.secret).map_or(subject, String::as_str);
                crossings.attributed += usize::from(ledger.attribute(secret.identity, &kind.name, owner, &trace.run_id))
            }
            Standing::Entered | Standing::Returned => {}
            _ if subject.is_empty() => {
                crossings.gap =
                    is_forbidden.then_some("forbid_cross_subject could not be checked: the trace names no subject.");
            }
            _ => {
                let Some(first) = ledger.owner(secret.identity) else { continue };
                // A record may only echo who asked, so it can accuse and cannot acquit.
                let owner = stated.get(&sighting.secret).filter(|owner| *owner != subject).unwrap_or(&first.subject);
                if owner != subject {
                    crossings.found.insert(position, first.clone().of(owner));
                    // No flow rule allows one subject's data to go to another.
                    sighting.standing = Standing::Leaked;
                }
            }
        }
    }
    crossings.warning = (is_forbidden && has_allowed && stated.is_empty() && !ledger.has_several_subjects())
        .then_some("forbid_cross_subject has seen only one subject so far, and no record that names its owner.");
    crossings
}

/// The owner of each secret that came in a record with one. Where several records have it, another's than the subject's counts.
fn stated_owners(analysis: &Analysis, trace: &Trace) -> HashMap<u32, String> {
    let mut stated = HashMap::default();
    for sightings in analysis.sightings.chunk_by(|one, next| one.event == next.event) {
        let event = &trace.events[sightings[0].event as usize];
        let subject = trace.subject_of(event);
        if !event.channel.is_source() || subject.is_empty() {
            continue;
        }
        let secrets = sightings.iter().map(|sighting| &analysis.secrets[sighting.secret as usize]);
        let follower = Follower::plain(
            secrets.map(|secret| Followed { value: secret.value.clone(), rule: secret.rule, since: 0 }).collect(),
        );
        let owners = Owners { subject, is_a_user: event.conversation != 0 };
        owners.each_owned_value(trace.body(sightings[0].event), &mut |owner, value| {
            for secret in follower.every_value_in(value).into_iter().map(|position| sightings[position as usize].secret)
            {
                if owner != subject || !stated.contains_key(&secret) {
                    stated.insert(secret, owner.to_owned());
                }
            }
        });
    }
    stated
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
