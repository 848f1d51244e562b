//! The grammar of `insights` and `join`.

use clap::{Args, Subcommand, ValueEnum};
use tributary_model::Selector;

#[derive(Args)]
#[command(after_help = "Examples:
  tributary insights orders
  tributary insights shop --publish
  tributary insights shop --format mermaid")]
pub(crate) struct Insights {
    /// A table, a view, a namespace or a source
    #[arg(required_unless_present = "due")]
    pub(crate) entry: Option<Selector>,
    /// Store the results as aspects and links
    #[arg(long)]
    pub(crate) publish: bool,
    /// Print only the graph of joins, in this language
    #[arg(long, value_enum, conflicts_with = "json")]
    pub(crate) format: Option<GraphFormat>,
    /// Publish for each source whose `insights.schedule` has come round
    #[arg(long, conflicts_with_all = ["entry", "format"])]
    pub(crate) due: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum GraphFormat {
    Mermaid,
    Dot,
}

#[derive(Subcommand)]
pub(crate) enum Join {
    /// Say that two tables join
    Add(JoinSides),
    /// Say that a join which insights found is right, so that no run removes it
    Confirm(JoinSides),
    /// Take back a join that you added or confirmed
    Unconfirm(JoinSides),
    /// Say that a join is wrong, so that nothing brings it back
    Reject(JoinSides),
    /// Take a rejection back
    Unreject(JoinSides),
}

#[derive(Args)]
pub(crate) struct JoinSides {
    /// The side that refers, such as returns@order_id,line_number
    #[arg(value_name = "TABLE@COLUMNS")]
    pub(crate) source: String,
    /// The side with the key
    #[arg(value_name = "TABLE@COLUMNS")]
    pub(crate) target: String,
}
