//! How the catalog's values are written in SQLite's cells.

use jiff::Timestamp;
use rusqlite::ToSql;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tributary_model::{Fingerprint, Writer};

use crate::record::{GroupKey, Key, State};

/// A value kept as JSON text.
pub(super) struct Json<T>(pub(super) T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, cell: Assign) -> rusqlite::Result<()> {
        let text = serde_json::to_string(&self.0);
        text.map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?.to_sql(cell)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(FromSqlError::other)
    }
}

/// A value of another crate's, kept in a form of the store's choosing.
pub(super) struct Cell<T>(pub(super) T);

/// Implements both conversions, given the way to a number and the way back.
macro_rules! as_integer {
    ($type:ty, $write:expr, $read:expr) => {
        impl ToSql for $type {
            fn to_sql(&self, cell: Assign) -> rusqlite::Result<()> {
                let write: fn(&Self) -> i64 = $write;
                write(self).to_sql(cell)
            }
        }

        impl FromSql for $type {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                let read: fn(i64) -> Option<Self> = $read;
                let number = value.as_i64()?;
                read(number).ok_or(FromSqlError::OutOfRange(number))
            }
        }
    };
}

as_integer!(Key, |key| key.0, |number| Some(Key(number)));
as_integer!(GroupKey, |key| key.0, |number| Some(GroupKey(number)));
as_integer!(Cell<Timestamp>, |time| time.0.as_microsecond(), |number| Timestamp::from_microsecond(
    number
)
.ok()
.map(Cell));
as_integer!(
    State,
    |state| match state {
        State::Live => 0,
        State::Removed => 1,
        State::Awaited => 2,
    },
    |number| [State::Live, State::Removed, State::Awaited]
        .get(usize::try_from(number).ok()?)
        .copied()
);
as_integer!(
    Cell<Writer>,
    |writer| match writer.0 {
        Writer::Person => 0,
        Writer::Source => 1,
        Writer::Insights => 2,
    },
    |number| [Writer::Person, Writer::Source, Writer::Insights]
        .get(usize::try_from(number).ok()?)
        .copied()
        .map(Cell)
);

impl ToSql for Cell<Fingerprint> {
    fn to_sql(&self, cell: Assign) -> rusqlite::Result<()> {
        [&self.0.content.to_le_bytes()[..], &self.0.volatile.to_le_bytes()].concat().to_sql(cell)
    }
}

/// A migration empties the fingerprints to have the next sync check every entry again.
impl FromSql for Cell<Fingerprint> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let read = |bytes: &[u8]| {
            let (content, volatile) = bytes.split_first_chunk()?;
            Some(Fingerprint {
                content: u128::from_le_bytes(*content),
                volatile: u64::from_le_bytes(volatile.try_into().ok()?),
            })
        };
        Ok(Self(read(value.as_blob()?).unwrap_or_default()))
    }
}
