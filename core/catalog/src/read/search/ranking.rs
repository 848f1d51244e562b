//! Putting matches in order.

use fixedbitset::FixedBitSet;

use super::query::{Order, Place};
use super::wanted::Wanted;
use crate::data::search_document::NameKind;
use crate::error::Result;
use crate::index::terms::{Lookup, NAME, UPDATED, WORD_BYTES, cut};
use crate::index::words::{GAP, squashed};
use crate::index::{names, postings};
use crate::read::reader::Reader;

/// For a name that is the query; it outweighs all else.
const WHOLE_NAME: f32 = 1e6;
/// For one column whose name is the query's words.
const WHOLE_COLUMN: f32 = 8.0;

impl Reader {
    /// The first `count` of the matches. Of equals, those with shorter names come first.
    pub(super) fn rank(
        &self,
        mut scores: Vec<f32>,
        found: &FixedBitSet,
        wanted: &Wanted<'_>,
        order: Order,
        after: Option<Place>,
        count: usize,
    ) -> Result<Vec<Place>> {
        let mut ranked: Vec<Place> = Vec::with_capacity(found.count_ones(..));
        if order == Order::Relevance {
            self.favor_whole_names(&mut scores, found, wanted)?;
            // The bits of a positive float are in its order.
            ranked.extend(found.ones().map(|key| (-i64::from(scores[key].to_bits()), 0, key)));
        } else {
            postings::scan(
                &self.store,
                &Lookup::prefix(&UPDATED.to_string()),
                found,
                |term, entries| {
                    let time = (u64::from_str_radix(&term[1..], 16).unwrap_or(0) / 2).cast_signed();
                    ranked.extend(
                        entries
                            .iter()
                            .map(|key| (if order == Order::Newest { -time } else { time }, 0, key)),
                    );
                },
            )?;
        }
        ranked.retain(|(rank, ..)| after.is_none_or(|after| *rank >= after.0));
        // Which of those that tie with the last page's end were on it is known only from their names.
        let needed =
            count
                .saturating_add(after.map_or(0, |after| {
                    ranked.iter().filter(|(rank, ..)| *rank == after.0).count()
                }));
        if needed < ranked.len() {
            let last = ranked.select_nth_unstable(needed).1.0;
            ranked.retain(|(rank, ..)| *rank <= last);
        }
        let (mut left, mut lengths) =
            (FixedBitSet::with_capacity(found.len()), vec![0_u16; found.len()]);
        left.extend(ranked.iter().map(|(.., key)| *key));
        names::scan(&self.store, NameKind::DisplayName, "", &left, |key, name| {
            lengths[key] = name.len().try_into().unwrap_or(u16::MAX)
        })?;
        ranked.iter_mut().for_each(|(_, length, key)| *length = lengths[*key].into());
        ranked.retain(|place| Some(*place) > after);
        if count < ranked.len() {
            ranked.select_nth_unstable(count);
            ranked.truncate(count);
        }
        ranked.sort_unstable();
        Ok(ranked)
    }

    fn favor_whole_names(
        &self,
        scores: &mut [f32],
        found: &FixedBitSet,
        wanted: &Wanted<'_>,
    ) -> Result<()> {
        let names = wanted.names.iter().map(|name| squashed(name)).chain([wanted.words.concat()]);
        for name in names.filter(|name| !name.is_empty()) {
            let lookup = Lookup::exact(&format!("{NAME}{}", cut(&name, WORD_BYTES)));
            postings::scan(&self.store, &lookup, found, |_, entries| {
                entries.iter().for_each(|key| scores[key] += WHOLE_NAME)
            })?;
        }
        if let [first, _, ..] = &wanted.words[..] {
            let needles =
                ["_", ""].map(|separator| format!("{GAP}{}{GAP}", wanted.words.join(separator)));
            let finders = needles.each_ref().map(memchr::memmem::Finder::new);
            names::scan(
                &self.store,
                NameKind::Columns,
                &format!("{GAP}{first}"),
                found,
                |key, columns| {
                    if finders.iter().any(|finder| finder.find(columns).is_some()) {
                        scores[key] += WHOLE_COLUMN;
                    }
                },
            )?;
        }
        Ok(())
    }
}
