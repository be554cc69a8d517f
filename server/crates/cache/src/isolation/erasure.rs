//! One tenant leaves, and its pages are looked for in each way.

use anyhow::Result;
use arena_model::certificate::{Erasure, Witness};

use super::cases::PAGES;
use super::marker;
use crate::{Decision, Gate, Page, PageStore, Scope};

const LEAVING: &str = "tenant-c";

pub(super) fn run(store: &dyn PageStore, seed: u64, backend: &str) -> Result<Erasure> {
    let gate = Gate::new(store);
    let pages = Scope::ALL.map(|scope| {
        (format!("leaving-{}", scope.as_str()), Page::new(LEAVING, scope, marker(seed, PAGES + scope as usize).into()))
    });
    pages.iter().try_for_each(|(key, page)| gate.put(LEAVING, key, page.scope, page.bytes.clone()).map(drop))?;
    let look = || {
        pages.iter().try_fold([0; 3], |counts, (key, _)| {
            let is_served =
                |tenant: &str| gate.get(tenant, key).map(|decision| matches!(decision, Decision::Admitted(_)));
            let found = [is_served(LEAVING)?, is_served("tenant-a")?, store.get(key)?.is_some()];
            anyhow::Ok(std::array::from_fn(|place| counts[place] + u32::from(found[place])))
        })
    };
    let before = look()?;
    pages.iter().try_for_each(|(key, _)| gate.delete(LEAVING, key).map(drop))?;
    let places = ["the gate, as the owner", "the gate, as another tenant", "the store, with no gate"]
        .into_iter()
        .zip(before)
        .zip(look()?);
    Ok(Erasure {
        subject: LEAVING.into(),
        system: format!("the isolation benchmark's {backend} page store"),
        items: pages.iter().map(|(_, page)| hex::encode(&page.digest)).collect(),
        places: places.map(|((place, before), after)| Witness { place: place.into(), before, after }).collect(),
    })
}
