//! An import's first pass, which sorts its lines and collects its definitions.

use std::collections::HashSet;

use tributary_model::{Definition, GroupName};

use super::lines::{Line, Pass};
use super::problems::{Place, Problems};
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
    pub(super) definitions: Vec<(Place, Definition, Origin)>,
}

pub(super) fn survey(import: &Import, problems: &mut Problems<'_>) -> Result<Survey> {
    let mut survey = Survey::default();
    for (at, file) in import.files.iter().enumerate() {
        let mut passes = Vec::new();
        file.each_line(|number, text| {
            if import.cancel.is_asked() {
                return Err(Error::Cancelled);
            }
            let read = || {
                let text = text?;
                passes.push(Pass::of(text)?);
                if passes.last() == Some(&Pass::Definitions) {
                    let mut line = Line::read(text)?;
                    if let Some(version) =
                        line.format_version.filter(|version| *version > FORMAT_VERSION)
                    {
                        return Err(Error::invalid(format!(
                            "the export has format version {version}, from a newer \
                            Tributary; this one reads up to {FORMAT_VERSION}"
                        )));
                    }
                    survey.exports.extend(line.format_version.map(|_| at));
                    survey.definitions.extend(
                        line.take_definition()
                            .map(|definition| ((at, number), definition, line.origin)),
                    );
                }
                Ok(())
            };
            problems.note((at, number), { read }()).map(drop)
        })?;
        survey.passes.push(passes);
    }
    problems.check().map(|()| survey)
}
