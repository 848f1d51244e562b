//! The writes that a fixture can make, one on each line. `tests/notation.rs` says how tables,
//! columns and joins are written.
//!
//! ```text
//! source puts orders(id, note)
//! source removes orders
//! source renames orders to sales(id, note)
//! person sets overview of orders@note to TEXT
//! person removes overview of orders@note
//! person links orders related customers          also `unlinks`
//! person adds orders(customer_id) -> customers(id)   also `confirms`, `unconfirms`, `rejects`, `unrejects`
//! person moves orders@note to orders@remark
//! person purges orders                           or `purges dormant values of orders`
//! insights set descriptions of orders to TEXT
//! insights infer orders(customer_id) -> customers(id)
//! insights find no join between orders and customers
//! ```

use tributary_model::{DirectedJoin, EntryName, InferenceSource, JoinVerdict, Types};

use crate::access::author::Author;
use crate::access::rights::Rights;
use crate::data::insights::JoinFindings;
use crate::draft::Draft;
use crate::draft::patch::Presence;
use crate::error::Result;
use crate::store::Store;
use crate::tests::notation::{
    aspect, aspect_input, join, link, report, shop, split, table, table_or_column,
};

/// A draft to which one write has been applied.
pub(super) fn run<'a>(store: &Store, types: &'a Types, line: &str) -> Result<Draft<'a>> {
    let (writer, action) = split(line, " ");
    let (verb, rest) = split(action, " ");
    let author = Author { actor: format!("{writer}:test"), run: None, rights: Rights::default() };
    let mut draft = Draft::new(store, types, author)?;
    match writer {
        "source" => source(&mut draft, store, verb, rest)?,
        "person" => person(&mut draft, store, verb, rest)?,
        "insights" => insights(&mut draft, store, verb, rest)?,
        _ => panic!("unknown writer in `{line}`"),
    }
    Ok(draft)
}

fn source(draft: &mut Draft<'_>, store: &Store, verb: &str, rest: &str) -> Result<()> {
    let group = draft.group(&shop())?;
    match verb {
        "puts" => {
            let entry = report(draft.types, rest);
            draft.load_for(store, group, std::iter::once(&entry))?;
            draft.put(group, entry)?;
        }
        "removes" => {
            let key = draft.open_as(store, &table(rest), Presence::Existing)?;
            draft.remove(key);
        }
        "renames" => {
            let (old, new) = split(rest, " to ");
            let old = draft.open_as(store, &table(old), Presence::Existing)?;
            let entry = report(draft.types, new);
            draft.load_for(store, group, std::iter::once(&entry))?;
            draft.rename_to_new(group, old, entry)?;
        }
        _ => panic!("a source has no verb `{verb}`"),
    }
    Ok(())
}

fn person(draft: &mut Draft<'_>, store: &Store, verb: &str, rest: &str) -> Result<()> {
    let mut judge = |verdict| {
        let (ends, join) = join(rest, InferenceSource::User);
        draft.judge_join(store, verdict, &ends, join)
    };
    match verb {
        "adds" => judge(JoinVerdict::Add),
        "confirms" => judge(JoinVerdict::Confirm),
        "unconfirms" => judge(JoinVerdict::Unconfirm),
        "rejects" => judge(JoinVerdict::Reject),
        "unrejects" => judge(JoinVerdict::Unreject),
        "sets" => {
            draft.write_entry(store, aspect_input(rest).into(), Presence::Existing, false).map(drop)
        }
        "removes" => {
            let (name, key, _) = aspect(rest);
            let entry = draft.open_as(store, &name, Presence::Either)?;
            draft.remove_aspect(entry, &key)
        }
        "links" => draft.write_link(store, &link(rest), Presence::New).map(drop),
        "unlinks" => draft.delete_link(store, &link(rest)).map(drop),
        "moves" => {
            let (from, to) = split(rest, " to ");
            draft.move_curation(store, &table_or_column(from), &table_or_column(to)).map(drop)
        }
        "purges" => {
            let only_dormant = rest.strip_prefix("dormant values of ");
            let key =
                draft.open_as(store, &table(only_dormant.unwrap_or(rest)), Presence::Either)?;
            draft.purge(key, only_dormant.is_none());
            Ok(())
        }
        _ => panic!("a person has no verb `{verb}`"),
    }
}

fn insights(draft: &mut Draft<'_>, store: &Store, verb: &str, rest: &str) -> Result<()> {
    let group = draft.group(&shop())?;
    let mut put_joins = |ends: [EntryName; 2], found| {
        let ends = ends.map(|end| end.id);
        let findings = JoinFindings { ends, found, complete: vec![InferenceSource::Agent] };
        Ok(draft.put_joins(store, group, &findings)??)
    };
    match verb {
        "infer" => {
            let (ends, join) = join(rest, InferenceSource::Agent);
            put_joins(ends, vec![DirectedJoin { end: 0, join }])
        }
        "find" => {
            let (first, second) = split(split(rest, "no join between ").1, " and ");
            put_joins([table(first), table(second)], Vec::new())
        }
        "set" => {
            let (name, key, json) = aspect(rest);
            let entry = draft.open_as(store, &name, Presence::Existing)?;
            let refused = draft.put_findings(entry, &[split(rest, " ").0], &[(key, json)]);
            refused.into_iter().next().map_or(Ok(()), |why| Err(why.into()))
        }
        _ => panic!("insights have no verb `{verb}`"),
    }
}
