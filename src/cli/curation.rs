//! The grammar of the commands that write entries, aspects, links and glossaries.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use encoding_rs::Encoding;
use tributary_model::Selector;

#[derive(Subcommand)]
pub(crate) enum Entry {
    /// Make an entry in one of your groups
    #[command(after_help = r#"Example:
  tributary entry add dashboards/revenue --type dashboard --aspect owner='{"team": "Finance"}'"#)]
    Add {
        /// GROUP/ID, or a full name
        name: String,
        /// Its entry type, which never changes
        #[arg(long = "type", value_name = "TYPE")]
        entry_type: String,
        /// The entry that holds it, which never changes
        #[arg(long, value_name = "ENTRY")]
        parent: Option<Selector>,
        #[command(flatten)]
        fields: EntryFields,
    },
    /// Change what is given of an entry, and leave the rest
    Update {
        /// The entry
        entry: Selector,
        #[command(flatten)]
        fields: EntryFields,
    },
    /// Delete an entry of yours, with its aspects and links
    Rm {
        /// The entry
        entry: Selector,
    },
}

/// What entries and the parts of glossaries share.
#[derive(Args)]
pub(crate) struct About {
    /// What people call it
    #[arg(long = "name", value_name = "TEXT")]
    pub(crate) display_name: Option<String>,
    /// What it is
    #[arg(long, value_name = "TEXT")]
    pub(crate) description: Option<String>,
    /// Set a label; KEY= removes it
    #[arg(long = "label", value_name = "KEY=VALUE", value_parser = pair)]
    pub(crate) labels: Vec<(String, String)>,
}

#[derive(Args)]
pub(crate) struct EntryFields {
    #[command(flatten)]
    pub(crate) about: About,
    /// The system that it lives in
    #[arg(long, value_name = "TEXT")]
    pub(crate) system: Option<String>,
    /// The platform that hosts the system
    #[arg(long, value_name = "TEXT")]
    pub(crate) platform: Option<String>,
    /// Its name or address in that system
    #[arg(long, value_name = "TEXT")]
    pub(crate) resource: Option<String>,
    /// Its fully qualified name, such as custom:bi.revenue
    #[arg(long, value_name = "TEXT")]
    pub(crate) fqn: Option<String>,
    /// Set an aspect; the data may also be @FILE, or - for standard input
    #[arg(long = "aspect", value_name = "TYPE[@COLUMN]=JSON", value_parser = pair)]
    pub(crate) aspects: Vec<(String, String)>,
}

#[derive(Subcommand)]
pub(crate) enum Aspect {
    /// Set your value of an aspect; no sync overwrites it
    #[command(after_help = r#"Examples:
  tributary aspect set orders overview '{"content": "One row per checkout."}'
  tributary aspect set orders@total overview '{"content": "In cents, with tax."}'
  tributary aspect set orders contacts '{"identities": [{"role": "owner", "name": "Payments"}]}'"#)]
    Set {
        /// An entry, or ENTRY@column
        entry: Selector,
        /// The aspect type; `tributary types` lists them
        #[arg(value_name = "TYPE")]
        aspect_type: String,
        /// Its data; or @FILE, or - for standard input
        #[arg(value_name = "JSON", default_value = "{}")]
        data: String,
    },
    /// Remove your value of an aspect
    Rm {
        /// An entry, or ENTRY@column
        entry: Selector,
        /// The aspect type
        #[arg(value_name = "TYPE")]
        aspect_type: String,
    },
}

#[derive(Subcommand)]
pub(crate) enum Curation {
    /// Move what people attached to a table or a column that is gone to the one that took its place
    #[command(after_help = "Examples:
  tributary curation move orders@note orders@remark
  tributary curation move customers clients")]
    Move {
        /// A removed entry, or ENTRY@column of a column that is gone
        from: Selector,
        /// A live entry or column of the same source
        to: Selector,
    },
}

#[derive(Subcommand)]
pub(crate) enum Link {
    /// Link two entries or columns
    #[command(after_help = "Examples:
  tributary link add definition orders@total term:sales/revenue
  tributary link add synonym term:sales/revenue term:sales/turnover")]
    Add(LinkWithAspects),
    /// Replace your aspects on a link
    Update(LinkWithAspects),
    /// Delete a link of yours
    Rm(Ends),
    /// List the links of an entry or a column
    Ls {
        /// An entry, or ENTRY@column
        entry: Selector,
        /// Only links of this type
        #[arg(long = "type", value_name = "TYPE")]
        link_type: Option<String>,
    },
}

#[derive(Args)]
pub(crate) struct Ends {
    /// The link type; `tributary types` lists them
    #[arg(value_name = "TYPE")]
    pub(crate) link_type: String,
    /// One end: the source, if the type is directed
    pub(crate) from: Selector,
    /// The other end
    pub(crate) to: Selector,
}

#[derive(Args)]
pub(crate) struct LinkWithAspects {
    #[command(flatten)]
    pub(crate) ends: Ends,
    /// An aspect; the data may also be @FILE, or - for standard input
    #[arg(long = "aspect", value_name = "TYPE=JSON", value_parser = pair)]
    pub(crate) aspects: Vec<(String, String)>,
}

#[derive(Subcommand)]
pub(crate) enum Glossary {
    /// List the glossaries, or the categories and terms of one
    Ls {
        /// A glossary
        glossary: Option<String>,
    },
    /// Make a glossary, a term or a category
    #[command(after_help = r#"Examples:
  tributary glossary add sales
  tributary glossary add category:sales/money
  tributary glossary add sales/revenue --name "Net revenue" --category money"#)]
    Add(Part),
    /// Change what is given of one, and leave the rest
    Update(Part),
    /// Delete one with its links; a category's contents move up, and a glossary must be empty
    Rm {
        /// GLOSSARY, GLOSSARY/TERM or category:GLOSSARY/CATEGORY
        name: String,
    },
    /// Make and update terms from a CSV file; it deletes nothing
    Import {
        /// The glossary, which is made if it is missing
        glossary: String,
        /// The file, or - for standard input
        file: PathBuf,
        /// The file's encoding, if it has no byte-order mark, such as windows-1252
        #[arg(long, default_value = "utf-8", value_parser = encoding)]
        encoding: &'static Encoding,
        /// Show what would change, and change nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Print a glossary as CSV
    Export {
        /// The glossary
        glossary: String,
    },
}

#[derive(Args)]
pub(crate) struct Part {
    /// GLOSSARY, GLOSSARY/TERM or category:GLOSSARY/CATEGORY
    pub(crate) name: String,
    #[command(flatten)]
    pub(crate) about: About,
    /// The category that holds it; "" for none
    #[arg(long)]
    pub(crate) category: Option<String>,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("it has no `=`")?;
    Ok((key.into(), value.into()))
}

fn encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or("no encoding has that name")
}
