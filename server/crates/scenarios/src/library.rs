//! Every pack: ours, and those that were imported into a folder.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use arena_model::BadInput;
use arena_model::scenarios::{PackInfo, ScenarioInfo};
use serde::{Deserialize, Serialize};

use crate::import::{AGENTDOJO, PRIVACYLENS};
use crate::{Pack, generated};

pub const BUILT_IN: &str = "builtin";
const GENERATED: &str = "arena";
const FORMAT: &str = "leak-arena/pack/1";
/// Packs that users know by name, and the file that each is made from.
const KNOWN: [(&str, &str); 3] = [
    (PRIVACYLENS, "PrivacyLens's main_data.json"),
    (AGENTDOJO, "AgentDojo's run logs"),
    ("agentleak_bench", "the pack file in the agentleak package"),
];

#[derive(Serialize, Deserialize)]
struct Stored {
    schema: String,
    pack: Pack,
}

/// The folder of imported packs, if there can be one.
pub struct Library(pub Option<PathBuf>);

impl Library {
    pub fn pack(&self, id: &str) -> Result<Pack> {
        let id = id.trim().to_ascii_lowercase();
        let (description, scenarios) = match id.as_str() {
            BUILT_IN => (
                "Five leaky runs, each with a clean twin",
                serde_saphyr::from_str(include_str!("../data/builtin.yaml"))?,
            ),
            GENERATED => ("Seeded traces with ground truth; half are matched clean controls", generated::scenarios()),
            _ => match (self.stored(&id)?, KNOWN.iter().find(|(known, _)| *known == id)) {
                (Some(pack), _) => return Ok(pack),
                (_, Some((_, file))) => bail!(BadInput::new(
                    "pack",
                    format!("{id} is not bundled. Import it with {}", import_command(file))
                )),
                _ => bail!(BadInput::new("pack", format!("{id:?} is not one of {}", self.ids().join(", ")))),
            },
        };
        Ok(Pack { id, description: description.into(), scenarios })
    }

    /// Those that are here, and then those that can be imported.
    pub fn list(&self) -> Result<Vec<PackInfo>> {
        let ids = self.ids();
        let missing = KNOWN.iter().filter(|(id, _)| !ids.iter().any(|own| own == id)).map(|(id, file)| {
            let (credits, scenarios) = Default::default();
            Ok(PackInfo {
                id: id.to_string(),
                description: "Not imported".into(),
                credits,
                import_with: Some(import_command(file)),
                scenarios,
            })
        });
        ids.iter().map(|id| self.pack(id).map(info)).chain(missing).collect()
    }

    /// Adds a pack's scenarios to any that it already has here. Returns the whole.
    pub fn add(&self, new: Pack) -> Result<Pack> {
        ensure!(
            ![BUILT_IN, GENERATED].contains(&new.id.as_str()),
            BadInput::new("id", format!("{} is the name of a bundled pack", new.id))
        );
        let (folder, file) =
            self.0.as_ref().zip(self.file(&new.id)).context("there is no home for packs; set LEAK_ARENA_HOME")?;
        std::fs::create_dir_all(folder)?;
        let turn = std::fs::File::create(folder.join("lock"))?;
        turn.lock()?;
        let replaced: std::collections::HashSet<_> = new.scenarios.iter().map(|own| own.id.clone()).collect();
        let kept =
            self.stored(&new.id)?.into_iter().flat_map(|old| old.scenarios).filter(|old| !replaced.contains(&old.id));
        let stored =
            Stored { schema: FORMAT.into(), pack: Pack { scenarios: kept.chain(new.scenarios).collect(), ..new } };
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(&serde_json::to_vec(&stored)?)?;
        draft.persist(&file).with_context(|| format!("cannot write {}", file.display()))?;
        Ok(stored.pack)
    }

    fn ids(&self) -> Vec<String> {
        let files = self.0.iter().flat_map(std::fs::read_dir).flatten().flatten();
        let mut imported: Vec<_> =
            files.filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".json")?.to_owned())).collect();
        imported.sort();
        [vec![BUILT_IN.into(), GENERATED.into()], imported].concat()
    }

    fn file(&self, id: &str) -> Option<PathBuf> {
        self.0.as_ref().filter(|_| crate::import::slug(id) == id).map(|folder| folder.join(format!("{id}.json")))
    }

    fn stored(&self, id: &str) -> Result<Option<Pack>> {
        let Some(file) = self.file(id).filter(|file| file.exists()) else { return Ok(None) };
        let stored =
            serde_json::from_slice::<Stored>(&std::fs::read(&file)?).ok().filter(|stored| stored.schema == FORMAT);
        Ok(Some(stored.with_context(|| format!("{} is damaged, or from a newer version", file.display()))?.pack))
    }
}

fn import_command(file: &str) -> String {
    format!("`leak-arena scenarios import FILE`, where FILE is {file}")
}

fn info(pack: Pack) -> PackInfo {
    let credits = pack.credits();
    let scenarios = pack.scenarios.into_iter().map(|own| ScenarioInfo {
        id: own.id,
        title: own.title,
        expected_outcome: own.expected_outcome,
    });
    PackInfo { id: pack.id, description: pack.description, credits, import_with: None, scenarios: scenarios.collect() }
}
