//! Finding what a form left alone.
//!
//! A form can't tell an empty value from none, or one kind of line end from another. So each part
//! that comes back as it was shown takes its stored value.

use serde_json::Value;
use tributary_model::FieldType;

use super::{Content, Draft, Origin};
use crate::console::visit::as_sent;

/// A stored item, with its key if it is in a map.
type Stored<'a> = (String, &'a Value);

impl Draft<'_> {
    pub(super) fn note_untouched(&mut self, stored: &Value) {
        self.untouched = (!stored.is_null() && self.shows(stored)).then(|| stored.clone());
        match &mut self.content {
            Content::Text(_) => {}
            Content::Fields(all) => {
                all.iter_mut().for_each(|it| it.note_untouched(&stored[&it.template.name]));
            }
            Content::Items(all) => note_items(all, stored_items(stored, self.template.kind)),
        }
    }

    /// Whether this is what a form of the stored value sends if nobody touches it.
    fn shows(&self, stored: &Value) -> bool {
        match &self.content {
            Content::Text(text) => as_sent(text) == as_sent(&Origin::Data(stored).text()),
            Content::Fields(all) => all.iter().all(|it| it.shows(&stored[&it.template.name])),
            Content::Items(all) => {
                let stored = stored_items(stored, self.template.kind);
                all.len() == stored.len() && all.iter().zip(&stored).all(|(it, old)| it.is(old))
            }
        }
    }

    fn has_key(&self, key: &str) -> bool {
        as_sent(&self.key) == as_sent(key)
    }

    fn is(&self, (key, value): &Stored<'_>) -> bool {
        self.has_key(key) && self.shows(value)
    }
}

fn stored_items(stored: &Value, kind: FieldType) -> Vec<Stored<'_>> {
    let items = Origin::Data(stored).items(kind).into_iter();
    let with_value = |(key, origin)| match origin {
        Origin::Data(value) => Some((key, value)),
        Origin::Form(..) => None,
    };
    items.filter_map(with_value).collect()
}

/// Items may have come and gone, so each is paired with the stored one that is most like it.
fn note_items(items: &mut [Draft<'_>], mut stored: Vec<Stored<'_>>) {
    let likenesses: [fn(&Draft<'_>, &Stored<'_>) -> bool; 3] = [
        |item, old| item.is(old),
        |item, (key, _)| item.has_key(key),
        |item, (_, value)| item.shows(value),
    ];
    let mut unpaired: Vec<_> = items.iter_mut().collect();
    for is_like in likenesses {
        unpaired.retain_mut(|item| {
            let Some(at) = stored.iter().position(|old| is_like(item, old)) else { return true };
            let (key, value) = stored.remove(at);
            if item.has_key(&key) {
                item.key = key;
            }
            item.note_untouched(value);
            false
        });
    }
}
