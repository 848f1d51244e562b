//! What one sync leaves for the next.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use serde::{Deserialize, Serialize};
use tributary_sdk::{Error, Id, Result, log, state};

/// The SQL of further models is kept only while the manifest has it.
const COMPILED_KEPT: usize = 30_000;

#[derive(Default, Serialize, Deserialize)]
pub struct Cursor {
    /// Of the files that were last reported.
    pub stamps: Option<Stamps>,
    pub coverage: Coverage,
}

impl Cursor {
    /// Without one, everything is read again, which is always safe.
    pub fn load() -> Self {
        state::get(None).and_then(|bytes| postcard::from_bytes(&bytes).ok()).unwrap_or_default()
    }

    pub fn save(&self) -> Result<()> {
        state::set(None, &postcard::to_stdvec(self).map_err(Error::other)?);
        Ok(())
    }
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Stamps {
    pub manifest: Stamp,
    pub catalog: Option<Stamp>,
}

/// What tells a file from its other versions.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    pub size: u64,
    pub modified: Option<i64>,
    /// Images and archives give every file one time, and two runs often write equally many bytes.
    pub invocation: Option<String>,
}

/// The entries whose stored columns came from a `catalog.json`, and those whose SQL is stored.
#[derive(Default, Serialize, Deserialize)]
pub struct Coverage {
    /// Hashes of their ids, so that 130,000 hashes in all fit in the 1 MiB of state.
    hashes: BTreeSet<[u8; 8]>,
    /// How many of them it no longer lists.
    gaps: usize,
    first_gap: Option<String>,
    /// Hashes of the ids of the models whose SQL is stored, each with the checksum of its file then.
    compiled: BTreeSet<[u8; 8]>,
}

impl Coverage {
    pub fn has(&self, id: &Id) -> bool {
        self.hashes.contains(&hash(id))
    }

    pub fn add(&mut self, id: &Id) {
        self.hashes.insert(hash(id));
    }

    pub fn add_gap(&mut self, id: &Id) {
        self.add(id);
        self.gaps += 1;
        self.first_gap.get_or_insert_with(|| id.names().join("."));
    }

    pub fn has_sql(&self, id: &Id, checksum: &str) -> bool {
        self.compiled.contains(&hash((id, checksum)))
    }

    pub fn add_sql(&mut self, id: &Id, checksum: &str) {
        if self.compiled.len() < COMPILED_KEPT {
            self.compiled.insert(hash((id, checksum)));
        }
    }

    pub fn warn_of_gaps(&self) {
        let Some(first) = &self.first_gap else { return };
        let others = if self.gaps > 1 { format!(" and {} more", self.gaps - 1) } else { "".into() };
        log::warn(&format!(
            "catalog.json is gone or no longer lists {first}{others}, so the stored columns stay; \
             run `dbt docs generate`, or sync with --full to keep only the documented ones"
        ));
    }
}

/// The hash may differ between builds, but the host drops the state when the connector changes.
fn hash(id: impl Hash) -> [u8; 8] {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(id).to_le_bytes()
}
