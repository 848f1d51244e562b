//! Tables that may be written as just a string, or just a list.

use std::marker::PhantomData;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Error, MapAccess, SeqAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer};
use toml::Spanned;

use super::setting::Setting;

/// What the short forms of a table mean, if it has them.
pub(super) trait ShortForms: Sized {
    const EXPECTED: &str;

    fn of_text(_: Setting) -> Option<Self> {
        None
    }

    fn of_list(_: Vec<Setting>) -> Option<Self> {
        None
    }
}

/// A table, given in any of its forms.
#[derive(Clone, Default)]
pub(super) struct Short<T>(pub(super) T);

enum Form<T> {
    Text(String),
    List(Vec<Setting>),
    Table(T),
}

impl<'de, T: ShortForms + Deserialize<'de>> Deserialize<'de> for Short<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let form = Spanned::<Form<T>>::deserialize(from)?;
        let span = form.span();
        let table = match form.into_inner() {
            Form::Text(text) => T::of_text(Spanned::new(span, text)),
            Form::List(list) => T::of_list(list),
            Form::Table(table) => Some(table),
        };
        table.map(Self).ok_or_else(|| Error::invalid_type(Unexpected::Other("value"), &T::EXPECTED))
    }
}

impl<'de, T: ShortForms + Deserialize<'de>> Deserialize<'de> for Form<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(Forms(PhantomData))
    }
}

struct Forms<T>(PhantomData<T>);

impl<'de, T: ShortForms + Deserialize<'de>> Visitor<'de> for Forms<T> {
    type Value = Form<T>;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(T::EXPECTED)
    }

    fn visit_str<E>(self, text: &str) -> Result<Form<T>, E> {
        Ok(Form::Text(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Form<T>, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(list)).map(Form::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Form<T>, A::Error> {
        T::deserialize(MapAccessDeserializer::new(table)).map(Form::Table)
    }
}
