//! How the catalog's values are written in a store's cells, and read from its rows.

use std::borrow::Cow;

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tributary_model::{ColumnPath, EntryId, Fingerprint, TypeName, Writer};

use crate::data::key::{GroupKey, Key};
use crate::data::record::State;
use crate::error::{Error, Result};

/// A parameter, or a column of a row. Only a parameter can be a list.
#[derive(Debug, Clone)]
pub(super) enum Cell<'a> {
    Null,
    Integer(i64),
    Text(Cow<'a, str>),
    Bytes(Cow<'a, [u8]>),
    List(Vec<Cell<'a>>),
}

impl<'a> Cell<'a> {
    pub(super) fn list<T: Into<Self>>(items: impl IntoIterator<Item = T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }

    pub(super) fn json(value: &impl Serialize) -> Self {
        Self::Text(
            serde_json::to_string(value).expect("the model's maps have text for keys").into(),
        )
    }

    pub(super) fn into_owned(self) -> Cell<'static> {
        match self {
            Self::Null => Cell::Null,
            Self::Integer(number) => Cell::Integer(number),
            Self::Text(text) => Cell::Text(text.into_owned().into()),
            Self::Bytes(bytes) => Cell::Bytes(bytes.into_owned().into()),
            Self::List(items) => Cell::list(items.into_iter().map(Self::into_owned)),
        }
    }
}

/// The parameters of a statement, or a row to write.
macro_rules! cells {
    ($($value:expr),* $(,)?) => { [$($crate::store::cells::Cell::from($value)),*] };
}
pub(super) use cells;

pub(super) trait RowCells {
    fn cell(&self, at: usize) -> Result<Cell<'_>>;
    fn count(&self) -> usize;
}

pub(super) type Row<'a> = dyn RowCells + 'a;

impl Row<'_> {
    pub(super) fn get<'a, T: FromCell<'a>>(&'a self, at: usize) -> Result<T> {
        T::read(self.cell(at)?).ok_or_else(|| {
            Error::damaged(format_args!("a cell is no {}", std::any::type_name::<T>()))
        })
    }

    pub(super) fn json<T: DeserializeOwned>(&self, at: usize) -> Result<T> {
        serde_json::from_str(self.get::<Option<&str>>(at)?.unwrap_or("null"))
            .map_err(Error::damaged)
    }
}

/// A value that a cell can hold.
pub(super) trait FromCell<'a>: Sized {
    fn read(cell: Cell<'a>) -> Option<Self>;
}

impl<'a, T: FromCell<'a>> FromCell<'a> for Option<T> {
    fn read(cell: Cell<'a>) -> Option<Self> {
        if matches!(cell, Cell::Null) { Some(None) } else { T::read(cell).map(Some) }
    }
}

impl<'a, T: Into<Cell<'a>>> From<Option<T>> for Cell<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl<'a> FromCell<'a> for &'a str {
    fn read(cell: Cell<'a>) -> Option<Self> {
        if let Cell::Text(Cow::Borrowed(text)) = cell { Some(text) } else { None }
    }
}

impl<'a> From<&'a str> for Cell<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Cell<'_> {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl<'a> FromCell<'a> for &'a [u8] {
    fn read(cell: Cell<'a>) -> Option<Self> {
        if let Cell::Bytes(Cow::Borrowed(bytes)) = cell { Some(bytes) } else { None }
    }
}

impl<'a> From<&'a [u8]> for Cell<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Self::Bytes(bytes.into())
    }
}

impl From<Vec<u8>> for Cell<'_> {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Bytes(bytes.into())
    }
}

/// Implements both conversions, given the way from a text.
macro_rules! as_text {
    ($($type:ty: $read:expr),*) => {$(
        impl<'a> From<&'a $type> for Cell<'a> {
            fn from(value: &'a $type) -> Self {
                value.as_str().into()
            }
        }

        impl FromCell<'_> for $type {
            fn read(cell: Cell<'_>) -> Option<Self> {
                let read: fn(&str) -> Self = $read;
                <&str>::read(cell).map(read)
            }
        }
    )*};
}

as_text!(
    String: |text| text.into(),
    TypeName: |text| text.into(),
    EntryId: |text| EntryId::opaque(text.into()),
    ColumnPath: |text| ColumnPath::stored(text.into())
);

/// Implements both conversions, given the way to a number and the way back.
macro_rules! as_integer {
    ($type:ty, $write:expr, $read:expr) => {
        impl From<$type> for Cell<'_> {
            fn from(value: $type) -> Self {
                let write: fn($type) -> i64 = $write;
                Self::Integer(write(value))
            }
        }

        impl FromCell<'_> for $type {
            fn read(cell: Cell<'_>) -> Option<Self> {
                let read: fn(i64) -> Option<Self> = $read;
                if let Cell::Integer(number) = cell { read(number) } else { None }
            }
        }
    };
}

const STATES: [State; 3] = [State::Live, State::Removed, State::Awaited];
const WRITERS: [Writer; 3] = [Writer::Person, Writer::Source, Writer::Insights];

fn numbered<T: Copy>(all: [T; 3], number: i64) -> Option<T> {
    all.get(usize::try_from(number).ok()?).copied()
}

fn number_of<T: PartialEq>(all: [T; 3], value: T) -> i64 {
    all.iter().take_while(|other| **other != value).count() as i64
}

as_integer!(i64, |number| number, Some);
as_integer!(u32, i64::from, |number| number.try_into().ok());
as_integer!(u64, u64::cast_signed, |number| number.try_into().ok());
as_integer!(bool, i64::from, |number| Some(number != 0));
as_integer!(Key, |key| key.0, |number| Some(Key(number)));
as_integer!(GroupKey, |key| key.0, |number| Some(GroupKey(number)));
as_integer!(Timestamp, Timestamp::as_microsecond, |number| Timestamp::from_microsecond(number)
    .ok());
as_integer!(State, |state| number_of(STATES, state), |number| numbered(STATES, number));
as_integer!(Writer, |writer| number_of(WRITERS, writer), |number| numbered(WRITERS, number));

impl From<Fingerprint> for Cell<'_> {
    fn from(Fingerprint { content, volatile }: Fingerprint) -> Self {
        [&content.to_le_bytes()[..], &volatile.to_le_bytes()].concat().into()
    }
}

/// A migration empties the fingerprints to have the next sync check every entry again.
impl FromCell<'_> for Fingerprint {
    fn read(cell: Cell<'_>) -> Option<Self> {
        let read = |bytes: &[u8]| {
            let (content, volatile) = bytes.split_first_chunk()?;
            Some(Self {
                content: u128::from_le_bytes(*content),
                volatile: u64::from_le_bytes(volatile.try_into().ok()?),
            })
        };
        <&[u8]>::read(cell).map(|bytes| read(bytes).unwrap_or_default())
    }
}
