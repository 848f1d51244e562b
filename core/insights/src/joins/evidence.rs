//! Why a join was inferred, in sentences.

use tributary_model::InferenceSource;

use super::candidates::Cue;
use super::keys::Basis;
use super::{Candidate, Inference, Relation};

impl Inference<'_> {
    pub(super) fn explained(
        &self,
        Candidate { source, target, score, cue, overlap, anchor }: Candidate,
    ) -> Relation {
        let own = &self.tables[source.table];
        let theirs = &self.tables[target.table];
        let table = theirs.leaf();
        let key = theirs.spelled(&target.columns);
        let column = &own.columns[source.columns[anchor.unwrap_or(0)]].name;
        let named = match cue {
            _ if anchor.is_none() => format!(
                "The columns {} have the names of the key of {table}.",
                own.names(&source.columns).join(", ")
            ),
            Cue::Name => format!("The name {column} points to the table {table}."),
            Cue::Part => format!("The name {column} holds part of the name {table}."),
            Cue::Key => format!("The name {column} matches that of the key of {table}."),
            Cue::Abbreviation => format!(
                "The name {column} and that of the table {table} differ by an abbreviation."
            ),
            Cue::Context => {
                format!("Within {}, the name {column} points to the table {table}.", own.leaf())
            }
            Cue::Role => {
                format!("The name {column} is that of a role which a row of {table} can play.")
            }
            Cue::Precedent => format!("Columns named like {column} join {table} elsewhere."),
            Cue::Values => format!("The name {column} points to no table, but its values do."),
        };
        let shape = &self.shapes[target.table];
        let alternate = shape.alternates.iter().find(|(at, _)| target.columns == [*at]);
        let keyed = match alternate.map_or(shape.basis, |(_, basis)| *basis) {
            Basis::Declared => format!("{key} is a declared key."),
            Basis::Sampled => format!("{key} is unique in the rows read."),
            Basis::Named => format!("{key} is named like a key, though none is declared."),
        };
        let types = |table: &crate::Table, columns: &[usize]| {
            columns
                .iter()
                .map(|at| table.columns[*at].data_type.as_str())
                .collect::<Vec<_>>()
                .join(", ")
        };
        let typed = match [types(own, &source.columns), types(theirs, &target.columns)] {
            [first, second] if first.is_empty() || second.is_empty() => None,
            [first, second] if first == second => Some(format!("Both sides are {first}.")),
            [first, second] => Some(format!("One side is {first}, and the other {second}.")),
        };
        let valued = overlap.sentence(&key).unwrap_or_else(|| "No values were compared.".into());
        Relation {
            source,
            target,
            known: InferenceSource::Agent,
            confidence: (score.min(0.99) * 100.0).round() / 100.0,
            evidence: [Some(named), Some(keyed), typed, Some(valued)]
                .into_iter()
                .flatten()
                .collect(),
        }
    }
}
