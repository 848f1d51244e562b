//! What the search index holds of one entry. `index::document` builds it.

#[derive(Default)]
pub(crate) struct SearchDocument {
    /// A line each, with repeats.
    pub(crate) terms: String,
    /// For search by substring, in the order of [`NameKind::ALL`]. Each name has a gap on both sides.
    pub(crate) names: [String; NameKind::ALL.len()],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum NameKind {
    Id,
    DisplayName,
    Qualified,
    Columns,
}

impl NameKind {
    pub(crate) const ALL: [Self; 4] = [Self::Id, Self::DisplayName, Self::Qualified, Self::Columns];
}
