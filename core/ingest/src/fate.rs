//! The pure rules of reconciliation: what becomes of a stored entry.

use tributary_model::{Status, Verdict};

/// What becomes of a stored entry. If the connector says two things about one entry, the later
/// variant here wins, as it is the safer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fate {
    /// It no longer exists. This is the only fate that removes an entry.
    Gone,
    /// The source's settings leave it out.
    OutOfScope,
    /// It stays as it is stored.
    Unchanged,
    /// The connector reported it in full.
    Present,
    /// The login may not read it.
    NoAccess,
    /// Reading it failed.
    Unreadable,
}

impl Fate {
    pub(crate) const ALL: [Self; 6] = [
        Self::Gone,
        Self::OutOfScope,
        Self::Unchanged,
        Self::Present,
        Self::NoAccess,
        Self::Unreadable,
    ];

    pub(crate) fn of(status: &Status) -> Self {
        match status {
            Status::Unchanged => Self::Unchanged,
            Status::Unreadable(_) => Self::Unreadable,
            Status::NoAccess(_) => Self::NoAccess,
            Status::Filtered => Self::OutOfScope,
            Status::Gone => Self::Gone,
        }
    }
}

/// All that a run knows about a stored entry which the connector did not report in full.
pub(crate) struct Evidence {
    /// What the source's `include` and `exclude` globs say of it.
    pub(crate) verdict: Verdict,
    pub(crate) is_table: bool,
    /// The connector's word on the entry itself.
    pub(crate) mark: Option<Fate>,
    /// The connector's word on the children of the entry's parent.
    pub(crate) scope: Option<Fate>,
    /// The fate of the nearest ancestor that has one.
    pub(crate) ancestor: Option<Fate>,
    /// Whether it reported something beneath the entry.
    pub(crate) has_reported_descendant: bool,
}

impl Evidence {
    /// An entry is gone only on the connector's word. Silence keeps it.
    pub(crate) fn fate(&self) -> Fate {
        if self.verdict == Verdict::Excluded || self.verdict == Verdict::Unmatched && self.is_table
        {
            return Fate::OutOfScope;
        }
        match self.mark.or(self.scope).or(self.ancestor) {
            Some(Fate::Gone | Fate::OutOfScope) if self.has_reported_descendant => Fate::Unchanged,
            None | Some(Fate::Present) => Fate::Unchanged,
            Some(fate) => fate,
        }
    }
}

#[cfg(test)]
mod tests {
    use tributary_model::limits::is_mass_deletion;

    use super::*;

    /// Each line is what a run knows of one stored entry, in clauses, and after `=>` its fate.
    ///
    /// | Clause | Meaning |
    /// |---|---|
    /// | `table`, `namespace` | What the entry is |
    /// | `excluded`, `unmatched` | What the source's globs say. Without either, it is included |
    /// | `marked FATE` | The connector's word on the entry |
    /// | `scope FATE` | Its word on the parent's children. `Gone` means that it listed them all |
    /// | `ancestor FATE` | The fate of the nearest ancestor that has one |
    /// | `holds a report` | The connector reported something beneath the entry |
    #[track_caller]
    fn check(fixture: &str) {
        let fate =
            |name: &str| Fate::ALL.into_iter().find(|fate| format!("{fate:?}") == name).unwrap();
        for line in fixture.lines().map(str::trim) {
            let (clauses, expected) = line.split_once(" => ").unwrap();
            let mut evidence = Evidence {
                verdict: Verdict::Included,
                is_table: false,
                mark: None,
                scope: None,
                ancestor: None,
                has_reported_descendant: false,
            };
            for clause in clauses.split(", ") {
                match clause.split_once(' ').unwrap_or((clause, "")) {
                    ("table", "") => evidence.is_table = true,
                    ("namespace", "") => {}
                    ("excluded", "") => evidence.verdict = Verdict::Excluded,
                    ("unmatched", "") => evidence.verdict = Verdict::Unmatched,
                    ("marked", name) => evidence.mark = Some(fate(name)),
                    ("scope", name) => evidence.scope = Some(fate(name)),
                    ("ancestor", name) => evidence.ancestor = Some(fate(name)),
                    ("holds", "a report") => evidence.has_reported_descendant = true,
                    _ => panic!("unknown clause `{clause}`"),
                }
            }
            assert_eq!(evidence.fate(), fate(expected), "{line}");
        }
    }

    #[test]
    fn silence_keeps_an_entry() {
        check(
            "table => Unchanged
         table, ancestor Present => Unchanged
         table, scope Unchanged => Unchanged",
        );
    }

    #[test]
    fn an_entry_is_gone_if_named_so_or_missing_from_a_complete_listing() {
        check(
            "table, marked Gone => Gone
         table, scope Gone => Gone
         table, ancestor Gone => Gone",
        );
    }

    #[test]
    fn an_error_is_never_read_as_absence() {
        check(
            "table, marked Unreadable, scope Gone => Unreadable
         table, marked NoAccess, scope Gone => NoAccess
         table, scope Unreadable, ancestor Gone => Unreadable
         table, ancestor NoAccess => NoAccess",
        );
    }

    #[test]
    fn the_nearest_word_counts() {
        check(
            "table, marked Unchanged, scope Gone => Unchanged
         table, marked Gone, scope Unchanged => Gone
         table, scope Gone, ancestor Unreadable => Gone",
        );
    }

    #[test]
    fn what_the_settings_leave_out_is_never_gone() {
        check(
            "table, excluded, marked Gone => OutOfScope
         namespace, excluded, scope Gone => OutOfScope
         table, unmatched, scope Gone => OutOfScope
         table, marked OutOfScope, scope Gone => OutOfScope",
        );
    }

    #[test]
    fn a_namespace_that_no_glob_matches_is_judged_as_any_other() {
        check(
            "namespace, unmatched => Unchanged
         namespace, unmatched, scope Gone => Gone",
        );
    }

    #[test]
    fn a_namespace_stays_while_something_in_it_is_reported() {
        check(
            "namespace, scope Gone, holds a report => Unchanged
         namespace, unmatched, marked OutOfScope, holds a report => Unchanged
         namespace, marked Unreadable, holds a report => Unreadable",
        );
    }

    #[test]
    fn nothing_is_gone_unless_the_nearest_word_says_so() {
        let words = || Fate::ALL.map(Some).into_iter().chain([None]);
        for (mark, scope, ancestor) in
            words().flat_map(|a| words().flat_map(move |b| words().map(move |c| (a, b, c))))
        {
            let evidence = |verdict| Evidence {
                verdict,
                is_table: true,
                mark,
                scope,
                ancestor,
                has_reported_descendant: false,
            };
            let nearest = [mark, scope, ancestor].into_iter().flatten().next();
            assert_eq!(
                evidence(Verdict::Included).fate() == Fate::Gone,
                nearest == Some(Fate::Gone)
            );
            assert_eq!(evidence(Verdict::Excluded).fate(), Fate::OutOfScope);
        }
    }

    #[test]
    fn the_guard_stops_over_half() {
        for (removals, tables, stopped) in [
            (0, 0, false),
            (1, 1, true),
            (1, 2, false),
            (2, 3, true),
            (7, 8, true),
            (9, 9, true),
            (5, 10, false),
            (6, 10, true),
            (6, 11, true),
        ] {
            assert_eq!(is_mass_deletion(removals, tables), stopped, "{removals} of {tables}");
        }
    }
}
