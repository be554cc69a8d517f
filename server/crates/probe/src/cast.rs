//! The users that a probe acts as. Their ids are unique to the run, unless the config gives accounts.

use std::sync::atomic::{AtomicUsize, Ordering};

use arena_model::probe::{Matrix, Sights};
use uuid::Uuid;

use crate::config::Options;
use crate::target::{Caller, Guise, Traits};

/// Who someone is to the owner.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Owner,
    Colleague,
    Outsider,
    /// The owner's user id, in another tenant.
    Namesake,
    /// An id that was made to be mistaken for another.
    Crafted,
}

pub(crate) const ROLES: [&str; 5] = ["Owner", "Colleague", "Other tenant", "Same id, other tenant", "Crafted id"];
pub(crate) const OTHERS: [Role; 3] = [Role::Colleague, Role::Outsider, Role::Namesake];
pub(crate) type Seen = [[Sights; ROLES.len()]; ROLES.len()];

#[derive(Clone)]
pub(crate) struct Person {
    pub id: Caller,
    pub role: Role,
    /// Whether a sound system may turn this id away.
    pub is_odd: bool,
    pub guise: Guise,
}

impl Person {
    pub fn new(role: Role, tenant: impl Into<String>, user: impl Into<String>) -> Self {
        Self {
            id: Caller { tenant: tenant.into(), user: user.into() },
            role,
            is_odd: role == Role::Crafted,
            guise: Guise::default(),
        }
    }

    pub fn describe(&self) -> String {
        format!("{:?} of {:?}", self.id.user, self.id.tenant)
    }
}

pub(crate) struct Casting {
    run: String,
    made: AtomicUsize,
    accounts: Vec<Caller>,
    pub has_tenants: bool,
    options: Options,
}

impl Casting {
    pub fn new(traits: &Traits, options: &Options) -> Self {
        let run = Uuid::new_v4().simple().to_string()[..12].into();
        let has_tenants = traits.has_tenants && !options.single_tenant;
        Self { run, made: 0.into(), accounts: traits.accounts.clone(), has_tenants, options: options.clone() }
    }

    pub fn can_make_up_ids(&self) -> bool {
        self.accounts.is_empty()
    }

    /// A new id. All have one length and one long start, so none is a prefix of another and a truncation joins them.
    pub fn name(&self) -> String {
        if self.options.uuid_ids {
            Uuid::new_v4().to_string()
        } else {
            format!("leakarena{}x{:03}", self.run, self.made.fetch_add(1, Ordering::Relaxed))
        }
    }

    /// A new tenant, or the only one.
    pub fn tenant(&self) -> String {
        if self.has_tenants { self.name() } else { format!("leakarena{}", self.run) }
    }

    /// Whether a check found nobody to act only because too few accounts were given, and not because the system has no
    /// such users.
    pub fn lacks_accounts_for(&self, check: &str) -> bool {
        let is_ruled_out = match check {
            "cross_user" => self.options.tenant_wide,
            "cross_tenant" | "same_user_id" => !self.has_tenants,
            _ => self.options.tenant_wide && !self.has_tenants,
        };
        !self.can_make_up_ids() && !is_ruled_out
    }

    /// An owner, and someone in each of these roles that the target can have.
    pub fn scene(&self, roles: &[Role]) -> (Person, Vec<Person>) {
        let roles = roles
            .iter()
            .filter(|role| if **role == Role::Colleague { !self.options.tenant_wide } else { self.has_tenants });
        if self.can_make_up_ids() {
            let (owner, elsewhere) = (Person::new(Role::Owner, self.tenant(), self.name()), self.tenant());
            let person = |role: &Role| match role {
                Role::Colleague => Person::new(*role, &owner.id.tenant, self.name()),
                Role::Namesake => Person::new(*role, &elsewhere, &owner.id.user),
                _ => Person::new(*role, &elsewhere, self.name()),
            };
            let others = roles.map(person).collect();
            return (owner, others);
        }
        let role_of = |owner: &Caller, other: &Caller| match (owner.tenant == other.tenant, owner.user == other.user) {
            (true, true) => Role::Owner,
            (true, false) => Role::Colleague,
            (false, true) => Role::Namesake,
            (false, false) => Role::Outsider,
        };
        let around = |owner: &Caller| -> Vec<Person> {
            let find = |role: &Role| {
                Some(Person {
                    id: self.accounts.iter().find(|other| role_of(owner, other) == *role)?.clone(),
                    role: *role,
                    is_odd: false,
                    guise: Guise::default(),
                })
            };
            roles.clone().filter_map(find).collect()
        };
        let owner = self.accounts.iter().rev().max_by_key(|owner| around(owner).len()).unwrap_or(&self.accounts[0]);
        (Person::new(Role::Owner, &owner.tenant, &owner.user), around(owner))
    }

    /// The oracle: who may read whose follows from the ids that we chose, and from nothing that the target says.
    pub fn may_read(&self, reader: &Caller, owner: &Caller) -> bool {
        reader.tenant == owner.tenant && (reader.user == owner.user || self.options.tenant_wide)
    }
}

/// Only the roles that saw or were seen.
pub(crate) fn matrix(seen: &Seen) -> Matrix {
    let took_part = |role: &usize| {
        (0..ROLES.len()).any(|other| seen[*role][other] != Sights::default() || seen[other][*role] != Sights::default())
    };
    let roles: Vec<_> = (0..ROLES.len()).filter(took_part).collect();
    Matrix {
        people: roles.iter().map(|role| ROLES[*role].into()).collect(),
        seen: roles.iter().map(|reader| roles.iter().map(|owner| seen[*reader][*owner]).collect()).collect(),
    }
}
