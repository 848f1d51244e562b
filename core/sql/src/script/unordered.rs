//! Following statements whose order is not known, as in a server's statistics.
//!
//! Any job may call its temporary table `tmp`. So lineage is carried through a name only where the
//! statements leave no doubt which of them belong together.

use std::collections::{BTreeMap, BTreeSet};

use super::{Effect, StatementSequence, Target};
use crate::{Analysis, Dialect, Gap, TableName, Tables};

/// A chain of temporary tables is followed to this length.
const ROUNDS: usize = 32;

/// The statements that use one name, by their positions.
#[derive(Default)]
struct Uses {
    create: BTreeSet<usize>,
    /// Those that give it rows, which a `CREATE` with a query does too.
    load: BTreeSet<usize>,
    update: BTreeSet<usize>,
    read: BTreeSet<usize>,
}

impl Uses {
    fn is_made(&self) -> bool {
        !self.create.is_empty() || !self.load.is_empty()
    }

    fn is_in_doubt(&self) -> bool {
        self.create.len() > 1 || self.load.len() > 1 && self.read.len() > 1
    }

    /// The statements that must come before one of them.
    fn before(&self, statement: usize) -> impl Iterator<Item = &usize> {
        let stages = [&self.create, &self.load, &self.update];
        let own = stages.iter().position(|stage| stage.contains(&statement));
        stages.into_iter().take(own.unwrap_or(stages.len())).flatten()
    }
}

/// Reads different statements that ran in one database, and gives the analysis of each.
pub fn analyze_unordered(
    texts: &[&str],
    dialect: Dialect,
    tables: &mut dyn Tables,
) -> Vec<Analysis> {
    let mut script = StatementSequence::new(dialect);
    let mut analyses = Vec::with_capacity(texts.len());
    let mut uses = BTreeMap::<String, Uses>::new();
    let mut names = BTreeMap::<usize, BTreeSet<String>>::new();
    let mut renames = Vec::new();
    for (at, text) in texts.iter().enumerate() {
        let (mut analysis, effects) = script.walk(text, tables);
        let own = note_uses(at, &analysis, &effects, &mut uses, tables);
        names.extend((!own.is_empty()).then_some((at, own)));
        let is_rename = |effect: &Effect| matches!(effect, Effect::Rename(_) | Effect::Swap(_));
        renames.extend(effects.iter().any(is_rename).then_some(at));
        let is_stored = |effect: &Effect, tables: &mut dyn Tables| match effect {
            Effect::Create { name, is_temporary, .. } => {
                !is_temporary && tables.find(name).is_some()
            }
            Effect::Fill { target, .. } => matches!(target, Target::Stored(_)),
            _ => false,
        };
        let stored = effects.into_iter().filter(|effect| is_stored(effect, tables)).collect();
        script.apply_all(stored, &mut analysis, tables);
        analyses.push(analysis);
    }
    uses.retain(|_, it| it.is_made() && !it.is_in_doubt());
    let mut waiting: BTreeSet<usize> = names.keys().copied().collect();
    waiting.retain(|at| names[at].iter().any(|name| uses.contains_key(name)));
    waiting.retain(|at| renames.binary_search(at).is_err());
    for _ in 0..ROUNDS {
        let is_ready = |at: &usize| {
            let own = names[at].iter().filter_map(|name| uses.get(name));
            own.flat_map(|uses| uses.before(*at)).all(|other| !waiting.contains(other))
        };
        for at in Vec::from_iter(waiting.iter().copied().filter(is_ready)) {
            let (mut analysis, mut effects) = script.walk(texts[at], tables);
            effects.retain(|effect| {
                made(effect)
                    .is_none_or(|name| uses.contains_key(&key(name)) || tables.find(name).is_some())
            });
            script.apply_all(effects, &mut analysis, tables);
            analyses[at] = analysis;
            waiting.remove(&at);
        }
    }
    for at in renames {
        analyses[at] = script.read(texts[at], tables);
    }
    analyses
}

fn key(name: &TableName) -> String {
    name.leaf().to_lowercase()
}

/// The table that an effect brings into being.
fn made(effect: &Effect) -> Option<&TableName> {
    match effect {
        Effect::Create { name, .. } | Effect::FillUnknown { name, .. } => Some(name),
        _ => None,
    }
}

/// Notes how a statement uses the names that no stored table has, and gives those.
fn note_uses(
    at: usize,
    analysis: &Analysis,
    effects: &[Effect],
    uses: &mut BTreeMap<String, Uses>,
    tables: &mut dyn Tables,
) -> BTreeSet<String> {
    let mut own = BTreeSet::new();
    for effect in effects {
        let Some(name) = made(effect).filter(|name| tables.find(name).is_none()) else { continue };
        let uses = uses.entry(key(name)).or_default();
        own.insert(key(name));
        match effect {
            Effect::Create { contents, .. } => {
                uses.create.insert(at);
                uses.load.extend((!contents.reads.tables.is_empty()).then_some(at));
            }
            _ => uses.load.extend([at]),
        }
    }
    for gap in &analysis.gaps {
        let Gap::MissingTable(name) = gap else { continue };
        if own.insert(key(name)) {
            let is_changed = effects
                .iter()
                .any(|it| matches!(it, Effect::UpdateUnknown(changed) if changed == name));
            let uses = uses.entry(key(name)).or_default();
            if is_changed { &mut uses.update } else { &mut uses.read }.insert(at);
        }
    }
    own
}
