//! Reading an event's JSON, with errors that name the field.

use std::sync::LazyLock;

use serde_json::{Map, Value};

use crate::invalid::{clip, clip_to};
use crate::{Invalid, limits};

/// How many characters past the place where a text is cut are still searched for credentials.
const MASKED_BEYOND_CUT: usize = 20_000;

/// A value within an event, and the path that leads to it. Null counts as absent.
pub(super) struct Part<'a> {
    value: &'a Value,
    path: String,
}

impl<'a> Part<'a> {
    pub(super) fn whole(event: &'a Value) -> Self {
        Self { value: event, path: String::new() }
    }

    /// An error about this value.
    pub(super) fn refusal(&self, problem: impl Into<String>) -> Invalid {
        Invalid::new(problem).within(if self.path.is_empty() { "the event" } else { &self.path })
    }

    fn path_to(&self, key: &str) -> String {
        if self.path.is_empty() { clip(key) } else { format!("{}.{}", self.path, clip(key)) }
    }

    fn object(&self) -> Result<&'a Map<String, Value>, Invalid> {
        self.value.as_object().ok_or_else(|| self.refusal("expected an object"))
    }

    pub(super) fn optional(&self, key: &str) -> Result<Option<Self>, Invalid> {
        let value = self.object()?.get(key).filter(|value| !value.is_null());
        Ok(value.map(|value| Self { value, path: self.path_to(key) }))
    }

    pub(super) fn required(&self, key: &str) -> Result<Self, Invalid> {
        self.optional(key)?.ok_or_else(|| Invalid::new("it is missing").within(self.path_to(key)))
    }

    pub(super) fn text(&self) -> Result<String, Invalid> {
        let text = self.value.as_str().ok_or_else(|| self.refusal("expected a string"))?;
        let mut text = text.to_owned();
        limits::replace_nul(&mut text);
        Ok(text)
    }

    /// A field's text, which is empty if the field is absent.
    pub(super) fn text_of(&self, key: &str) -> Result<String, Invalid> {
        self.optional(key)?.map_or(Ok(String::new()), |field| field.text())
    }

    /// A field's text with its credentials masked, cut to `longest` characters. A long text is no
    /// reason to lose a job's lineage.
    pub(super) fn masked(
        &self,
        key: &str,
        longest: usize,
        mask: fn(&mut String),
    ) -> Result<String, Invalid> {
        // The last cut comes after the masking, as half of a credential would not be known for one.
        let mut text = clip_to(&self.text_of(key)?, longest + MASKED_BEYOND_CUT);
        mask(&mut text);
        Ok(clip_to(&text, longest - 1))
    }

    /// A field that must have text, of at most `longest` characters.
    pub(super) fn name(&self, key: &str, longest: usize) -> Result<String, Invalid> {
        let field = self.required(key)?;
        let text = field.text()?;
        if text.trim().is_empty() {
            return Err(field.refusal("it is empty"));
        }
        limits::characters("it", &text, longest).map_err(|why| why.within(&field.path))?;
        Ok(text)
    }

    pub(super) fn is_true(&self, key: &str) -> bool {
        self.value[key] == true
    }

    /// The items of a field that is an array, or absent.
    pub(super) fn items(&self, key: &str) -> Result<Vec<Self>, Invalid> {
        let Some(list) = self.optional(key)? else { return Ok(Vec::new()) };
        let items = list.value.as_array().ok_or_else(|| list.refusal("expected an array"))?;
        let item = |(index, value)| Self { value, path: format!("{}[{index}]", list.path) };
        Ok(items.iter().enumerate().map(item).collect())
    }

    /// The keys and values of a field that is an object, or absent.
    pub(super) fn members(&self, key: &str) -> Result<Vec<(&'a str, Self)>, Invalid> {
        let Some(map) = self.optional(key)? else { return Ok(Vec::new()) };
        let members = map.object()?.iter();
        Ok(members.map(|(key, value)| (&**key, Self { value, path: map.path_to(key) })).collect())
    }

    /// A facet of this job, run or dataset. One that is `_deleted` reads as having no fields.
    pub(super) fn facet(&self, name: &str) -> Result<Option<Self>, Invalid> {
        static NO_FIELDS: LazyLock<Value> = LazyLock::new(|| Map::new().into());
        let Some(facets) = self.optional("facets")? else { return Ok(None) };
        Ok(facets.optional(name)?.map(|facet| {
            if facet.is_true("_deleted") { Self { value: &NO_FIELDS, ..facet } } else { facet }
        }))
    }
}
