//! An import's first pass, which sorts its lines and collects its definitions.

use std::collections::{BTreeMap, HashSet};

use tributary_model::{Addressing, Definition, GroupName, SourceName};

use super::lines::{ImportLine, Pass};
use super::problems::{FileLine, Problems};
use super::request::Import;
use crate::data::definition::Origin;
use crate::error::{Error, Result};
use crate::transfer::export::native::FORMAT_VERSION;

/// What the first pass learns of the files.
#[derive(Default)]
pub(super) struct Survey {
    /// For each file, the pass that takes each line that is not blank.
    pub(super) passes: Vec<Vec<Pass>>,
    /// The files that are exports.
    pub(super) exports: HashSet<usize>,
    /// The groups that the files define, and so hold whole.
    pub(super) groups: HashSet<GroupName>,
    /// What the exports say of their sources' addresses.
    pub(super) addressing: BTreeMap<SourceName, Addressing>,
    pub(super) definitions: Vec<(FileLine, Definition, Origin)>,
}

/// Reads every file once. Fails if a line is of no known kind, or a definition is malformed.
pub(super) fn survey(import: &Import, problems: &mut Problems<'_>) -> Result<Survey> {
    let mut survey = Survey::default();
    for (index, file) in import.files.iter().enumerate() {
        survey.passes.push(Vec::new());
        file.each_line(|line, text| {
            if import.cancel.is_asked() {
                return Err(Error::Cancelled);
            }
            let place = FileLine { file: index, line };
            let noted = text.map_err(Error::from).and_then(|text| survey.note(place, text));
            problems.note(place, noted).map(drop)
        })?;
    }
    problems.check()?;
    Ok(survey)
}

impl Survey {
    fn note(&mut self, place: FileLine, text: &str) -> Result<()> {
        let pass = Pass::of(text)?;
        self.passes[place.file].push(pass);
        if pass != Pass::Definitions {
            return Ok(());
        }
        let mut line = ImportLine::read(text)?;
        if let Some(version) = line.format_version {
            if version > FORMAT_VERSION {
                return Err(Error::invalid(format!(
                    "the export has format version {version}, from a newer Tributary; this one \
                     reads up to {FORMAT_VERSION}"
                )));
            }
            self.exports.insert(place.file);
        }
        if let Some(saved) = line.addressing.take() {
            if !self.exports.contains(&place.file) {
                return Err(Error::invalid(
                    "this line is from an export, so its file must start with the export's `formatVersion` line",
                ));
            }
            self.addressing.insert(saved.source, saved.settings);
        }
        if let Some(definition) = line.take_definition() {
            self.definitions.push((place, definition, line.origin));
        }
        Ok(())
    }
}
