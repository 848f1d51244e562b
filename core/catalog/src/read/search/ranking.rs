//! Putting matches in order.

use fixedbitset::FixedBitSet;

use super::query::{Order, Position};
use super::wanted::Wanted;
use crate::data::search_document::NameKind;
use crate::error::Result;
use crate::index::terms::{Lookup, NAME, UPDATED, WORD_BYTES, cut};
use crate::index::words::{GAP, squashed};
use crate::index::{names, postings};
use crate::read::reader::Reader;

/// The bonus for an entry whose name is the query. It outweighs all else.
const WHOLE_NAME: f32 = 1e6;
/// The bonus for an entry with a column whose name is all of the query's words.
const WHOLE_COLUMN: f32 = 8.0;

impl Reader {
    /// The first `count` of the matches that come after a position.
    pub(super) fn rank(
        &self,
        scores: Vec<f32>,
        found: &FixedBitSet,
        wanted: &Wanted<'_>,
        order: Order,
        after: Option<Position>,
        count: usize,
    ) -> Result<Vec<Position>> {
        let mut ranked = self.positions(scores, found, wanted, order)?;

        // Names' lengths are costly to read, so first cut the list down by ranks alone. Matches that
        // tie with the end of the last page may have been on it, so they don't count as enough.
        let mut needed = count;
        if let Some(after) = after {
            ranked.retain(|position| position.rank >= after.rank);
            let ties = ranked.iter().filter(|position| position.rank == after.rank).count();
            needed = needed.saturating_add(ties);
        }
        if needed < ranked.len() {
            let (_, last, _) = ranked.select_nth_unstable(needed);
            let last_rank = last.rank;
            ranked.retain(|position| position.rank <= last_rank);
        }

        self.fill_name_lengths(&mut ranked, found.len())?;
        ranked.retain(|position| Some(*position) > after);
        if count < ranked.len() {
            ranked.select_nth_unstable(count);
            ranked.truncate(count);
        }
        ranked.sort_unstable();
        Ok(ranked)
    }

    /// The position of each match, without the length of its name.
    fn positions(
        &self,
        mut scores: Vec<f32>,
        found: &FixedBitSet,
        wanted: &Wanted<'_>,
        order: Order,
    ) -> Result<Vec<Position>> {
        let mut all = Vec::with_capacity(found.count_ones(..));
        let position = |rank, key| Position { rank, name_length: 0, key };
        if order == Order::Relevance {
            self.favor_whole_names(&mut scores, found, wanted)?;
            // Positive floats sort as their bits do.
            all.extend(found.ones().map(|key| position(-i64::from(scores[key].to_bits()), key)));
        } else {
            let update_times = Lookup::prefix(&UPDATED.to_string());
            postings::scan(&self.store, &update_times, found, |term, entries| {
                // Halved, so that it fits a signed number and can be negated.
                let time = (u64::from_str_radix(&term[1..], 16).unwrap_or(0) / 2).cast_signed();
                let rank = if order == Order::Newest { -time } else { time };
                all.extend(entries.iter().map(|key| position(rank, key)));
            })?;
        }
        Ok(all)
    }

    /// `key_count` is more than any key.
    fn fill_name_lengths(&self, positions: &mut [Position], key_count: usize) -> Result<()> {
        let mut keys = FixedBitSet::with_capacity(key_count);
        keys.extend(positions.iter().map(|position| position.key));
        let mut lengths = vec![0_u16; key_count];
        names::scan(&self.store, NameKind::DisplayName, "", &keys, |key, name| {
            lengths[key] = name.len().try_into().unwrap_or(u16::MAX)
        })?;
        for position in positions {
            position.name_length = lengths[position.key].into();
        }
        Ok(())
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
