//! The grammar of `lineage`.

use clap::Args;
use tributary_model::Selector;

use super::GraphFormat;

#[derive(Args)]
#[command(after_help = "Examples:
  tributary lineage customers@email --down    # what breaks if it is dropped
  tributary lineage revenue@total --up        # where it comes from
  tributary lineage shop --format mermaid")]
pub(crate) struct Lineage {
    /// An entry or a column. For a source or a namespace, each edge with an end in it is shown
    pub(crate) entry: Selector,
    /// Only what it is made from
    #[arg(long, conflicts_with = "down")]
    pub(crate) up: bool,
    /// Only what is made from it
    #[arg(long)]
    pub(crate) down: bool,
    /// Go at most this many steps [default: to the end]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) depth: Option<u32>,
    /// Print the graph in this language
    #[arg(long, value_enum, conflicts_with = "json")]
    pub(crate) format: Option<GraphFormat>,
}
