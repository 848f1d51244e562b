//! When one table has enough of another's columns to count as a copy of it, or as its new name.

/// How many of a table's columns the other may lack: a quarter.
pub(super) fn columns_it_may_lack(all: usize) -> usize {
    all / 4
}

/// Whether `shared` of a table's `all` columns are enough.
pub(super) fn has_enough_columns(shared: usize, all: usize) -> bool {
    shared + columns_it_may_lack(all) >= all
}
