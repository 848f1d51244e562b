//! The rules of drafts, tested from text.
//!
//! Each test gives [`check`] some earlier writes, one more write, and the write set that this must
//! produce. [`script`] lists the writes, and [`describe`] explains the lines of a write set.

mod describe;
mod dormancy;
mod joins;
mod layers;
mod links;
mod renames;
mod script;

use tributary_model::Types;

use crate::index;
use crate::store::Store;
use crate::store::location::Location;
use crate::tests::notation::{assert_lines, lines, shop};

/// Makes each write of `earlier` in a draft of its own, and then compares what `write` changes with
/// `expected`.
#[track_caller]
fn check(earlier: &str, write: &str, expected: &str) {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::prepare(&Location::file(folder.path().join("catalog.db"))).unwrap();
    store.begin_write().unwrap();
    store.create_group(&shop()).unwrap();
    let types = Types::system();
    for line in lines(earlier) {
        let draft = script::run(&store, &types, line);
        draft.unwrap_or_else(|error| panic!("{line}: {error}")).commit(&store).unwrap();
    }
    let actual = match script::run(&store, &types, write) {
        Ok(draft) => {
            let (writes, committed) = draft.finish();
            store.apply(&writes).unwrap();
            index::reindex(&store, &writes.entries).unwrap();
            describe::write_set(&store, &types, &writes, &committed)
        }
        Err(error) => vec![format!("refused: {error}")],
    };
    assert_lines(&actual, expected);
}
