//! The command line's grammar. The doc comments are its help.

mod changes;
mod connector;
mod curation;
mod insights;
mod lineage;
mod transfer;

use std::net::SocketAddr;
use std::path::PathBuf;

use clap::{ArgAction, Args, Parser, Subcommand, ValueEnum};
use tributary_model::{Selector, SourceName};

pub(crate) use changes::Changes;
pub(crate) use connector::{Build, Connector, Language, Test};
pub(crate) use curation::{
    Aspect, Curation, Ends, Entry, EntryFields, Glossary, Link, LinkWithAspects, Part,
};
pub(crate) use insights::{GraphFormat, Insights, Join, JoinSides};
pub(crate) use lineage::Lineage;
pub(crate) use transfer::{Export, Import, Mode};

const AFTER_HELP: &str = "\
An ENTRY is a source's name, a full name, or a dotted tail that is unique (orders, public.orders,
shop.orders). ENTRY@column is a column. Backticks quote a segment that holds . or @.
A glossary's parts are glossary:ID, category:GLOSSARY/ID and term:GLOSSARY/ID.

Exit status: 0 done, 1 failed, 2 bad usage or configuration, 3 done in part, 4 a check that you asked for did not pass.";

/// Copies the metadata of databases into one searchable catalog
#[derive(Parser)]
#[command(version, after_help = AFTER_HELP)]
pub(crate) struct Cli {
    /// The configuration file
    #[arg(
        long,
        global = true,
        env = "TRIBUTARY_CONFIG",
        default_value = "catalog.toml",
        value_name = "PATH",
        help_heading = "Global options"
    )]
    pub(crate) config: PathBuf,
    /// Print JSON, for programs
    #[arg(long, global = true, help_heading = "Global options")]
    pub(crate) json: bool,
    /// Go through the daemon at this URL, with the token in TRIBUTARY_TOKEN
    #[arg(
        long,
        global = true,
        env = "TRIBUTARY_SERVER",
        hide_env_values = true,
        value_name = "URL",
        help_heading = "Global options"
    )]
    pub(crate) server: Option<String>,
    #[command(subcommand)]
    pub(crate) command: Command,
}

impl Cli {
    /// `tributary`, with the `--server` or the `--config` that another command would need too.
    pub(crate) fn program(&self) -> String {
        let usual = |variable, default: &str| std::env::var(variable).unwrap_or(default.into());
        let config = self.config.to_string_lossy();
        let mut words = vec!["tributary"];
        match self.server.as_deref().filter(|url| !url.is_empty() && !self.command.is_local()) {
            Some(url) if url != usual("TRIBUTARY_SERVER", "") => words.extend(["--server", url]),
            Some(_) => {}
            None if config == usual("TRIBUTARY_CONFIG", "catalog.toml") => {}
            None => words.extend(["--config", &config]),
        }
        shlex::try_join(words).unwrap_or_else(|_| "tributary".into())
    }
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Write a catalog.toml, or add a source to it
    Init {
        /// A source: postgres://…, mysql://…, sqlite:FILE, https://… (Iceberg REST), thrift://… (Hive), or a dbt project's folder
        url: Option<String>,
        /// Also write a sample shop database, and make it a source
        #[arg(long)]
        sample: bool,
    },
    /// Check the configuration, and that each source can be reached and read
    Check {
        /// Only these sources
        #[arg(value_name = "SOURCE")]
        sources: Vec<SourceName>,
    },
    /// Make the groups, types, glossaries and feeds as the configuration declares them
    Apply {
        /// Show what would change, and change nothing
        #[arg(long)]
        dry_run: bool,
        /// Also delete what was declared and no longer is
        #[arg(long)]
        prune: bool,
    },
    /// Apply the configuration, and bring the catalog up to date with its sources
    Sync(Sync),
    /// Run the sources on their schedules, and serve the catalog's API
    Serve {
        /// The address to listen on [default: `serve.listen`, or 127.0.0.1:8080]
        #[arg(long, value_name = "ADDR", value_parser = tributary_service::listen_address)]
        listen: Option<SocketAddr>,
        /// Also serve Arrow Flight, at this address [default: `serve.flight`]
        #[arg(long, value_name = "ADDR", value_parser = tributary_service::listen_address)]
        flight: Option<SocketAddr>,
    },
    /// Serve the catalog to an agent: the Model Context Protocol, on standard I/O
    Mcp,
    /// List the sources, groups and glossaries, or what one of them or an entry holds
    Ls {
        /// A source, a database or a schema; of a table, its columns are listed
        entry: Option<Selector>,
        /// Include entries that are gone from their source
        #[arg(long)]
        removed: bool,
    },
    /// Show a source, an entry or a column
    Show {
        /// What to show
        entry: Selector,
        /// Show it even if it is gone from its source
        #[arg(long)]
        removed: bool,
    },
    /// Find entries by words, by conditions, or by a question
    Search(Search),
    /// Work out what a table or a schema is, how its tables join, and SQL to start from
    Insights(Insights),
    /// Show where a table or a column comes from, and what is made from it
    Lineage(Lineage),
    /// Add, confirm or reject a join between two tables
    #[command(subcommand)]
    Join(Join),
    /// List the aspect, entry and link types, or show one
    Types {
        /// A type's id
        #[arg(value_name = "TYPE")]
        id: Option<String>,
    },
    /// Show what changed in an entry or a source, newest first
    History {
        /// Whose history
        entry: Selector,
        /// Show at most this many changes
        #[arg(long, short = 'n', default_value_t = 50)]
        limit: u32,
    },
    /// Print the changes after a cursor as JSON Lines, oldest first
    Changes(Changes),
    /// List past syncs, or show the report of one
    Runs {
        /// A source's name, or a run's number
        #[arg(value_name = "SOURCE|RUN")]
        which: Option<String>,
        /// List at most this many
        #[arg(long, short = 'n', default_value_t = 20)]
        limit: u32,
    },
    /// Make, change and delete entries of your own
    #[command(subcommand)]
    Entry(Entry),
    /// Describe or classify an entry or a column
    #[command(subcommand)]
    Aspect(Aspect),
    /// Link entries, columns and terms
    #[command(subcommand)]
    Link(Link),
    /// Look after what people attached to entries and columns
    #[command(subcommand)]
    Curation(Curation),
    /// Keep glossaries of business terms
    #[command(subcommand)]
    Glossary(Glossary),
    /// Read an export, or Dataplex's metadata import files: all of it, or nothing
    Import(Import),
    /// Print the catalog as JSON Lines
    Export(Export),
    /// Manage the sources that the catalog holds
    #[command(subcommand)]
    Source(Source),
    /// Erase entries for good; by default the removed and the out-of-scope ones
    Purge(Purge),
    /// Check the whole store: its entries, links, change log and search index
    Verify,
    /// Copy the store to a new file, even while it is in use
    Backup {
        /// The file, which is then an embedded store itself
        file: PathBuf,
    },
    /// Copy the whole catalog, with its history, policies and feeds, into an empty store
    Migrate {
        /// postgres://USER@HOST/DATABASE, or a file; PGPASSWORD may hold the password
        #[arg(long, value_name = "URL", required_unless_present = "undo")]
        to: Option<String>,
        /// Let the store that the catalog was copied from take writes again
        #[arg(long, conflicts_with = "to")]
        undo: bool,
    },
    /// Write, build, test and inspect connectors
    #[command(subcommand)]
    Connector(Connector),
    /// Print a script that completes commands in a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Command {
    /// Whether it is about this machine's files, and so never goes through a daemon.
    pub(crate) fn is_local(&self) -> bool {
        matches!(
            self,
            Self::Init { .. }
                | Self::Check { .. }
                | Self::Serve { .. }
                | Self::Backup { .. }
                | Self::Migrate { .. }
                | Self::Connector(_)
                | Self::Completions { .. }
        )
    }
}

#[derive(Args)]
pub(crate) struct Sync {
    /// Only these sources
    #[arg(value_name = "SOURCE")]
    pub(crate) sources: Vec<SourceName>,
    /// Show what would change, and change nothing
    #[arg(long)]
    pub(crate) dry_run: bool,
    /// Forget what connectors saved from earlier runs, and check every entry again
    #[arg(long)]
    pub(crate) full: bool,
    /// Go ahead even if most of a source's tables would be removed. If the last run, or RUN, held
    /// removals back, only those are allowed
    #[arg(long, value_name = "RUN", require_equals = true)]
    pub(crate) allow_mass_delete: Option<Option<i64>>,
    /// Exit with 4 if the sync finds such a change. With --dry-run, that can stop a migration in CI
    #[arg(long, value_enum, value_name = "WHAT")]
    pub(crate) fail_on: Option<FailOn>,
    /// Show the connectors' log; twice for more
    #[arg(long, short, action = ArgAction::Count)]
    pub(crate) verbose: u8,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum FailOn {
    /// A table or a column is dropped or renamed, or a column is narrowed or gets another kind of type
    Breaking,
    /// Any entry or link changes
    Change,
}

#[derive(Args)]
#[command(after_help = "Examples:
  tributary search customer id
  tributary search 'column:email type=table -name:staging'
  tributary search 'aspect:pii.level=HIGH'
  tributary search which tables hold what customers paid?")]
pub(crate) struct Search {
    /// Words and conditions; put -- before a query that starts with -
    #[arg(required = true)]
    pub(crate) query: Vec<String>,
    /// Show at most this many
    #[arg(long, short = 'n', default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) limit: u32,
    /// Pass over this many first
    #[arg(long, default_value_t = 0)]
    pub(crate) offset: u32,
    /// What comes first
    #[arg(long, value_enum, default_value_t = Order::Relevance)]
    pub(crate) order: Order,
    /// How to read the query; by default, as what it looks like
    #[arg(long, value_enum)]
    pub(crate) dialect: Option<Dialect>,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Order {
    Relevance,
    Newest,
    Oldest,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Dialect {
    /// Every word must match
    Keyword,
    /// The words are a question, and the best partial matches come first
    Semantic,
}

#[derive(Subcommand)]
pub(crate) enum Source {
    /// Give a source's entries, curation and history to a new name
    Rename {
        /// Its name in the catalog
        old: SourceName,
        /// Its new name
        new: SourceName,
    },
}

#[derive(Args)]
pub(crate) struct Purge {
    /// A source, or an entry with all beneath it
    #[arg(value_name = "SOURCE|ENTRY")]
    pub(crate) target: Selector,
    /// Entries that are gone from their source, and values on columns that are
    #[arg(long)]
    pub(crate) removed: bool,
    /// Entries that the last sync left out
    #[arg(long)]
    pub(crate) out_of_scope: bool,
    /// Everything, live entries too
    #[arg(long, conflicts_with_all = ["removed", "out_of_scope"])]
    pub(crate) all: bool,
    /// Show what would be erased, and erase nothing
    #[arg(long)]
    pub(crate) dry_run: bool,
    /// Erase what people wrote, too
    #[arg(long)]
    pub(crate) yes: bool,
}
