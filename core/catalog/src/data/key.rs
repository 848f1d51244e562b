//! The numbers by which stored rows refer to entries and groups.

/// The internal id of an entry. It belongs to one name for good, and is never used again.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub(crate) struct Key(pub(crate) i64);

impl Key {
    /// Keys count up from 1, so a set of entries is a row of bits.
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }

    pub(crate) fn at(index: usize) -> Self {
        Self(index as i64)
    }
}

/// The internal id of an entry group.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct GroupKey(pub(crate) i64);
