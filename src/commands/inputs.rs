//! The files that a command reads. Within a daemon those are the ones that came with the command,
//! and never the daemon's own.

use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;
use tributary_catalog::ImportFile;
use tributary_server::Attachment;

use crate::cli::{Aspect, Command, Entry, Glossary, Import, Link, Mode};
use crate::exit::Usage;

/// A daemon that allowed more would hold it all in memory.
const ATTACHED_BYTES: usize = 1 << 30;

pub(super) fn label(path: &Path) -> String {
    if path == Path::new("-") { "standard input".into() } else { path.display().to_string() }
}

/// The file that an aspect's data names, as `@FILE` or `-`.
pub(super) fn aspect_file(argument: &str) -> Option<&Path> {
    argument.strip_prefix('@').or((argument == "-").then_some(argument)).map(Path::new)
}

fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    Ok(if path == Path::new("-") {
        Box::new(io::stdin())
    } else {
        Box::new(std::fs::File::open(path)?)
    })
}

/// A pipe that broke off looks like one that ended, and `--mode full` would remove all that is missing.
fn refuse_full_push_from_pipe(import: &Import) -> Result<(), Usage> {
    let is_full_push = import.source.is_some() && matches!(import.mode, Mode::Full);
    match import.files.iter().find(|path| is_full_push && is_pipe(path)) {
        Some(pipe) => Err(Usage(format!(
            "--mode full can't tell whether {} ended or broke off; leave it out, and have the last line be {{\"complete\": true}}",
            label(pipe)
        ))),
        None => Ok(()),
    }
}

fn is_pipe(path: &Path) -> bool {
    path == Path::new("-") || path.metadata().is_ok_and(|kind| !kind.is_file() && !kind.is_dir())
}

/// Reads all that a command names, to send with it.
pub(super) fn attachments(command: &Command) -> Result<Vec<Attachment>> {
    fn of_aspects(aspects: &[(String, String)]) -> Vec<&Path> {
        aspects.iter().filter_map(|(_, data)| aspect_file(data)).collect()
    }
    let named = match command {
        Command::Import(import) => {
            refuse_full_push_from_pipe(import)?;
            import.files.iter().map(|path| &**path).collect()
        }
        Command::Glossary(Glossary::Import { file, .. }) => vec![&**file],
        Command::Aspect(Aspect::Set { data, .. }) => aspect_file(data).into_iter().collect(),
        Command::Entry(Entry::Add { fields, .. } | Entry::Update { fields, .. }) => {
            of_aspects(&fields.aspects)
        }
        Command::Link(Link::Add(link) | Link::Update(link)) => of_aspects(&link.aspects),
        _ => Vec::new(),
    };
    let mut all = Vec::new();
    let mut room = ATTACHED_BYTES;
    for path in named {
        let files = if path.is_dir() {
            ImportFile::at(path)?
        } else {
            vec![ImportFile { path: path.into(), label: label(path) }]
        };
        for ImportFile { path: file, label } in files {
            let mut content = Vec::new();
            open(&file)
                .and_then(|file| file.take(room as u64).read_to_end(&mut content))
                .with_context(|| format!("can't read {label}"))?;
            room -= content.len();
            ensure!(
                room > 0,
                "the files are too large to send; put them in the daemon's `jobs_dir`, and start a metadata job"
            );
            all.push(Attachment { argument: path.display().to_string(), label, content });
        }
    }
    Ok(all)
}

/// Where a command finds the files that it names.
pub(super) enum Inputs {
    /// On this machine.
    OwnFiles,
    /// Among those that were sent with it.
    Attached(Vec<Attachment>),
}

impl Inputs {
    /// The attachments that an argument stands for, or `None` if files are read here.
    fn attached(&self, path: &Path) -> Option<io::Result<Vec<&Attachment>>> {
        let Self::Attached(all) = self else { return None };
        let files: Vec<_> = all.iter().filter(|file| Path::new(&file.argument) == path).collect();
        Some(if files.is_empty() {
            Err(io::Error::other("it was not sent with the command"))
        } else {
            Ok(files)
        })
    }

    /// A file, or standard input for `-`.
    pub(super) fn open(&self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        match self.attached(path) {
            Some(files) => Ok(Box::new(&*files?[0].content)),
            None => open(path),
        }
    }

    /// The files of an import. It reads each more than once, so what is no file is copied,
    /// and lasts as long as the copies are kept.
    pub(super) fn import_files(
        &self,
        import: &Import,
    ) -> Result<(Vec<ImportFile>, Vec<NamedTempFile>)> {
        if let Self::OwnFiles = self {
            refuse_full_push_from_pipe(import)?;
        }
        let mut files = Vec::new();
        let mut copies = Vec::new();
        for path in &import.files {
            files.extend(self.files_at(path, &mut copies)?);
        }
        Ok((files, copies))
    }

    fn files_at(&self, path: &Path, copies: &mut Vec<NamedTempFile>) -> Result<Vec<ImportFile>> {
        let mut copy = |label: &str, content: io::Result<Box<dyn Read + '_>>| {
            let mut copy = NamedTempFile::new().context("can't make a temporary file")?;
            content
                .and_then(|mut content| io::copy(&mut content, &mut copy))
                .with_context(|| format!("can't copy {label} to a temporary file"))?;
            let file = ImportFile { path: copy.path().into(), label: label.into() };
            copies.push(copy);
            Ok(file)
        };
        match self.attached(path) {
            Some(files) => files
                .with_context(|| format!("can't read {}", label(path)))?
                .into_iter()
                .map(|file| copy(&file.label, Ok(Box::new(&*file.content))))
                .collect(),
            None if is_pipe(path) => Ok(vec![copy(&label(path), open(path))?]),
            None => Ok(ImportFile::at(path)?),
        }
    }
}
