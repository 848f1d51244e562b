//! The claims on a `schema-join` link: how each writer may change its joins, and which joins show.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{AspectData, Claim, ColumnPath, InferenceSource, Invalid, Join, LinkEnd, Writer};

/// The columns that a join pairs, whatever their order and its direction. In a [`Claim`], the first
/// of each pair is at the claim's end.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ColumnPairs(pub BTreeSet<(String, String)>);

impl ColumnPairs {
    /// The same pairs, with the column of link end `end` first in each.
    fn seen_from(self, end: usize) -> Self {
        if end == 0 { self } else { Self(self.0.into_iter().map(|(a, b)| (b, a)).collect()) }
    }
}

/// A join, and which end of its link is its source side.
#[derive(Debug, Clone, PartialEq)]
pub struct DirectedJoin {
    /// 0 or 1.
    pub end: usize,
    /// The join.
    pub join: Join,
}

/// What a person says of one join.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum JoinVerdict {
    /// It holds.
    Add,
    /// One that shows is right.
    Confirm,
    /// They take back a join that they added or confirmed.
    Unconfirm,
    /// It is wrong, whoever finds it.
    Reject,
    /// It may show again.
    Unreject,
}

/// The claims on one `schema-join` link.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct JoinClaims {
    to_itself: bool,
    joins: Vec<(Writer, DirectedJoin)>,
    /// For each end, whether its source declares its joins by address.
    by_address: [bool; 2],
    /// The other fields of a person's aspect, such as `userManaged`. `None` if people have no part in the link.
    personal: Option<Map<String, Value>>,
    rejected: BTreeSet<ColumnPairs>,
    order: Vec<ColumnPairs>,
}

impl JoinClaims {
    /// Reads a link's claims. `to_itself` says that its two ends are one table.
    pub fn new(claims: &[Claim], to_itself: bool) -> Self {
        let mut all = Self { to_itself, ..Self::default() };
        for Claim { writer, end, by_address, aspects, rejected, order } in claims {
            all.by_address[*end] |= by_address;
            let data = aspects.values().next();
            let joins = data.map(Join::all_in).unwrap_or_default().into_iter();
            all.joins.extend(joins.map(|join| (*writer, DirectedJoin { end: *end, join })));
            if *writer == Writer::Person {
                all.personal
                    .get_or_insert_default()
                    .extend(data.map(beside_joins).unwrap_or_default());
                let [rejected, order] = [rejected, order].map(|list| {
                    list.iter().map(|pairs| all.canonical(pairs.clone(), *end)).collect::<Vec<_>>()
                });
                all.rejected.extend(rejected);
                all.order.extend(order);
            }
        }
        all
    }

    /// One claim for each writer and direction.
    pub fn into_claims(self) -> Vec<Claim> {
        let mut grouped = BTreeMap::<(Writer, usize), Vec<Join>>::new();
        for (writer, DirectedJoin { end, join }) in self.joins {
            grouped.entry((writer, end)).or_default().push(join);
        }
        let unclaimed = grouped.keys().all(|(writer, _)| *writer != Writer::Person);
        if unclaimed
            && (!self.rejected.is_empty() || self.personal.is_some() && !grouped.is_empty())
        {
            grouped.insert((Writer::Person, 0), Vec::new());
        }
        let mut rejected = Vec::from_iter(self.rejected);
        let mut order = self.order;
        let claim = |((writer, end), joins): ((Writer, usize), Vec<Join>)| {
            let fields = self.personal.clone().filter(|_| writer == Writer::Person);
            let aspects = [("schema-join".into(), aspect(fields.unwrap_or_default(), &joins))];
            let mut claim = Claim::new(writer, end, aspects.into());
            claim.by_address = writer == Writer::Source && self.by_address[end];
            if writer == Writer::Person {
                claim.rejected = rejected.drain(..).map(|pairs| pairs.seen_from(end)).collect();
                claim.order = order.drain(..).map(|pairs| pairs.seen_from(end)).collect();
            }
            claim
        };
        grouped.into_iter().map(claim).collect()
    }

    /// The joins that show: of each relationship, the one with the strongest evidence.
    pub fn shown(&self) -> Vec<&DirectedJoin> {
        let managed = self.is_user_managed();
        let mut ranked: Vec<_> = self
            .joins
            .iter()
            .filter(|(writer, _)| !managed || *writer == Writer::Person)
            .map(|(writer, one)| (self.pairs(one), (one.join.strength(), *writer), one))
            .filter(|(pairs, ..)| !self.rejected.contains(pairs))
            .collect();
        ranked.sort_by(|a, b| (&a.0, a.1, a.2.end).cmp(&(&b.0, b.1, b.2.end)));
        // Two tables may each declare a key to the other on the same columns.
        ranked.dedup_by(|later, first| {
            later.0 == first.0 && (later.1 != first.1 || later.2.end == first.2.end)
        });
        let places: BTreeMap<_, _> = self.order.iter().zip(0..).collect();
        ranked.sort_by_key(|(pairs, _, one)| {
            (places.get(pairs).copied().unwrap_or(usize::MAX), one.end)
        });
        ranked.into_iter().map(|(.., one)| one).collect()
    }

    /// The joins that a person or the source vouches for, whether or not they show.
    pub fn vouched(&self) -> impl Iterator<Item = &DirectedJoin> {
        let all = self.joins.iter().map(|(_, one)| one);
        all.filter(|one| {
            one.join.strength() <= InferenceSource::TableConstraints
                && !self.rejected.contains(&self.pairs(one))
        })
    }

    /// What people rejected, each with the link's first end first.
    pub fn rejected(&self) -> impl Iterator<Item = &ColumnPairs> {
        self.rejected.iter()
    }

    /// Whether a person's join is among the claims, and is not rejected.
    pub(crate) fn has_personal_join(&self) -> bool {
        self.personal_pairs().any(|pairs| !self.rejected.contains(&pairs))
    }

    /// Renames the columns of one end in every join and verdict but the source's. If the link's
    /// two ends are one table, `end` makes no difference.
    pub fn rename_columns(
        &mut self,
        end: usize,
        rename: impl FnMut(&ColumnPath) -> Option<ColumnPath>,
    ) {
        self.rename_columns_of(&[Writer::Person, Writer::Insights], end, rename);
    }

    /// As [`Self::rename_columns`], in the source's joins too.
    pub fn respell_columns(
        &mut self,
        end: usize,
        respell: impl FnMut(&ColumnPath) -> Option<ColumnPath>,
    ) {
        self.rename_columns_of(&[Writer::Person, Writer::Source, Writer::Insights], end, respell);
    }

    /// Takes the descriptions and the evidence out of every join, which leaves only its columns.
    pub fn drop_words(&mut self) {
        for (_, DirectedJoin { join, .. }) in &mut self.joins {
            join.description = None;
            join.evidence = None;
        }
    }

    fn rename_columns_of(
        &mut self,
        writers: &[Writer],
        end: usize,
        mut rename: impl FnMut(&ColumnPath) -> Option<ColumnPath>,
    ) {
        let to_itself = self.to_itself;
        let mut rename_at = |at: usize, field: &mut String| {
            if (at == end || to_itself)
                && let Some(new) = ColumnPath::of_field(field).find_map(|path| rename(&path))
            {
                *field = new.as_field();
            }
        };
        for (_, one) in self.joins.iter_mut().filter(|(writer, _)| writers.contains(writer)) {
            one.join.source.fields.iter_mut().for_each(|field| rename_at(one.end, field));
            one.join.target.fields.iter_mut().for_each(|field| rename_at(1 - one.end, field));
        }
        let mut renamed = |pairs: &ColumnPairs| {
            let each = pairs.0.iter().cloned().map(|(mut first, mut second)| {
                rename_at(0, &mut first);
                rename_at(1, &mut second);
                (first, second)
            });
            self.canonical(ColumnPairs(each.collect()), 0)
        };
        let rejected = self.rejected.iter().map(&mut renamed).collect();
        let order = self.order.iter().map(renamed).collect();
        self.rejected = rejected;
        self.order = order;
    }

    /// The fields at one end that people's joins and rejections name.
    pub fn judged_fields(&self, end: usize) -> BTreeSet<String> {
        let pairs = self.judged_pairs().into_iter().flat_map(|pairs| pairs.0);
        let sides = pairs.flat_map(|(first, second)| [(0, first), (1, second)]);
        sides.filter(|(at, _)| *at == end || self.to_itself).map(|(_, field)| field).collect()
    }

    /// Takes what a run of insights found. Of the kinds in `complete` it found all, so the others of
    /// those kinds go. A run does not look for a join that a person has judged, so that one stays
    /// beneath the verdict, and shows again when the verdict is taken back.
    pub fn record_run(&mut self, found: &[DirectedJoin], complete: &[InferenceSource]) {
        let judged = self.judged_pairs();
        let is_missed = |one: &DirectedJoin| {
            complete.contains(&one.join.strength()) && !judged.contains(&self.pairs(one))
        };
        let identity = |one: &DirectedJoin| (self.pairs(one), one.join.strength());
        let replaced: BTreeSet<_> = found.iter().map(identity).collect();
        let stays = |(writer, one): &&(Writer, DirectedJoin)| {
            *writer != Writer::Insights || !is_missed(one) && !replaced.contains(&identity(one))
        };
        let mut joins: Vec<_> = self.joins.iter().filter(stays).cloned().collect();
        joins.extend(found.iter().map(|one| (Writer::Insights, one.clone())));
        joins.sort_by_cached_key(|(writer, one)| {
            (*writer, (*writer == Writer::Insights).then(|| identity(one)))
        });
        self.joins = joins;
    }

    /// Takes a person's whole aspect, which then reads back as it was sent. `first` is the
    /// end that they named first, and `named` says that they gave the link a name.
    pub fn write(
        &mut self,
        ends: &[LinkEnd<'_>; 2],
        data: &AspectData,
        first: usize,
        named: bool,
    ) -> Result<(), Invalid> {
        let mut sent = Vec::new();
        for (at, mut join) in Join::all_in(data).into_iter().enumerate() {
            let end = first ^ join.source_end([&ends[first], &ends[1 - first]]);
            join.clone()
                .bind([&ends[end], &ends[1 - end]])
                .map_err(|error| error.within(format_args!("joins[{at}]")))?;
            join.inference_source.get_or_insert(InferenceSource::User);
            sent.push(self.claim_if_reworded(DirectedJoin { end, join }));
        }
        let order: Vec<ColumnPairs> = sent.iter().map(|one| self.pairs(one)).collect();
        self.rejected.retain(|pairs| !order.contains(pairs));
        self.drop_personal(|pairs, rejected| !rejected.contains(pairs));
        self.personal = Some(beside_joins(data));
        if self.is_user_managed() {
            self.joins.extend(sent.into_iter().map(|one| (Writer::Person, one)));
        } else {
            self.replace_shown(sent);
        }
        self.order.clear();
        if !self.shown().into_iter().map(|one| self.pairs(one)).eq(order.iter().cloned()) {
            self.order = order;
        }
        if !named {
            self.drop_empty_personal_part();
        }
        Ok(())
    }

    /// Forgets that people have a part in the link, unless they still say something on it. A link that
    /// they named must keep that part, as the name is stored with it.
    pub fn drop_empty_personal_part(&mut self) {
        self.personal.take_if(|fields| fields.is_empty() && self.order.is_empty());
    }

    /// A join of insights becomes a person's when they change its description, as the next run
    /// would replace their text.
    fn claim_if_reworded(&self, mut sent: DirectedJoin) -> DirectedJoin {
        let is_original = |(writer, old): &&(Writer, DirectedJoin)| {
            *writer == Writer::Insights
                && old.join.strength() == sent.join.strength()
                && self.pairs(old) == self.pairs(&sent)
        };
        let original = self.joins.iter().find(is_original).map(|(_, old)| &old.join.description);
        if sent.join.description.is_some()
            && original.is_some_and(|old| *old != sent.join.description)
        {
            sent.join.inference_source = Some(InferenceSource::User);
        }
        sent
    }

    /// Makes each join of insights that has a description a person's, and says whether there was
    /// one. Insights describe no join, but store format 1 left a person's text with them.
    pub fn claim_described(&mut self) -> bool {
        let mut is_any = false;
        for (writer, one) in &mut self.joins {
            if *writer == Writer::Insights && one.join.description.is_some() {
                *writer = Writer::Person;
                one.join.inference_source = Some(InferenceSource::User);
                is_any = true;
            }
        }
        is_any
    }

    /// Stores the joins that a person sent, each in the layer of the writer that its kind belongs
    /// to. Stored joins that would show beside or over them are dropped, until their writers find
    /// them again.
    fn replace_shown(&mut self, sent: Vec<DirectedJoin>) {
        let strengths: BTreeMap<_, _> =
            sent.iter().map(|one| (self.pairs(one), one.join.strength())).collect();
        let stays = |(writer, old): &&(Writer, DirectedJoin)| {
            let pairs = self.pairs(old);
            let strength = old.join.strength();
            self.rejected.contains(&pairs)
                || strengths.get(&pairs).is_some_and(|sent| {
                    *sent < strength || *sent == strength && *writer == Writer::Source
                })
        };
        self.joins = self.joins.iter().filter(stays).cloned().collect();
        let nameless = |one: &DirectedJoin| {
            let mut one = one.clone();
            (one.join.source.name, one.join.target.name) = Default::default();
            one
        };
        for one in sent {
            let is_declared = |(writer, old): &(Writer, DirectedJoin)| {
                *writer == Writer::Source && nameless(old) == nameless(&one)
            };
            match one.join.strength() {
                _ if self.joins.iter().any(is_declared) => {}
                InferenceSource::User | InferenceSource::TableConstraints => {
                    self.joins.push((Writer::Person, one));
                }
                _ => self.joins.push((Writer::Insights, one)),
            }
        }
    }

    /// Takes away people's joins and those of insights. Rejections stay. Says whether there were any.
    pub fn delete(&mut self) -> bool {
        let before = self.joins.len();
        self.joins.retain(|(writer, _)| *writer == Writer::Source);
        (self.personal, self.order) = Default::default();
        self.joins.len() < before
    }

    /// Takes a person's verdict on one join.
    pub fn judge(&mut self, verdict: JoinVerdict, given: DirectedJoin) -> Result<(), Invalid> {
        let pairs = self.pairs(&given);
        match verdict {
            // A rejection only hides joins, so that taking it back leaves each as it was.
            JoinVerdict::Reject => _ = self.rejected.insert(pairs),
            JoinVerdict::Unreject if self.rejected.remove(&pairs) => {}
            JoinVerdict::Unreject => return Err(Invalid::new("it is not rejected")),
            JoinVerdict::Unconfirm if self.personal_pairs().any(|own| own == pairs) => {
                self.drop_personal(|own, _| *own == pairs);
            }
            JoinVerdict::Unconfirm => return Err(Invalid::new("nobody has added or confirmed it")),
            JoinVerdict::Add | JoinVerdict::Confirm => {
                self.rejected.remove(&pairs);
                // A confirmation keeps the evidence, and adding a join again keeps its description.
                let is_base = |one: &&DirectedJoin| {
                    let is_own =
                        one.join.strength() == InferenceSource::User && one.end == given.end;
                    self.pairs(one) == pairs
                        && (verdict == JoinVerdict::Confirm || is_own && !self.to_itself)
                };
                let base = self.shown().into_iter().find(is_base).cloned();
                let mut own = base.unwrap_or(given);
                own.join.inference_source = Some(InferenceSource::User);
                own.join.confidence = None;
                self.drop_personal(|old, _| *old == pairs);
                self.joins.push((Writer::Person, own));
            }
        }
        Ok(())
    }

    /// Removes those of people's joins that `which` picks. It gets a join's pairs, and all the
    /// rejected pairs.
    fn drop_personal(&mut self, which: impl Fn(&ColumnPairs, &BTreeSet<ColumnPairs>) -> bool) {
        let stays = |(writer, one): &&(Writer, DirectedJoin)| {
            *writer != Writer::Person || !which(&self.pairs(one), &self.rejected)
        };
        self.joins = self.joins.iter().filter(stays).cloned().collect();
    }

    fn personal_pairs(&self) -> impl Iterator<Item = ColumnPairs> {
        let own = self.joins.iter().filter(|(writer, _)| *writer == Writer::Person);
        own.map(|(_, one)| self.pairs(one))
    }

    /// The pairs of the joins that people added, confirmed or rejected.
    fn judged_pairs(&self) -> BTreeSet<ColumnPairs> {
        self.personal_pairs().chain(self.rejected.iter().cloned()).collect()
    }

    /// The aspect that readers see, if any join shows, and why a join does not fit its tables.
    pub(crate) fn derive(&self, ends: &[LinkEnd<'_>; 2]) -> (Option<AspectData>, Option<Invalid>) {
        let mut joins = Vec::new();
        let mut problem = None;
        let is_declared =
            |one| self.joins.iter().any(|(writer, own)| *writer == Writer::Source && own == one);
        for one @ DirectedJoin { end, join } in self.shown() {
            let mut join = join.clone();
            match join.bind([&ends[*end], &ends[1 - end]]) {
                Ok(()) => joins.push(join),
                Err(error) if is_declared(one) => problem = Some(error),
                // Any other waits for its column.
                Err(_) => {}
            }
        }
        let fields = self.personal.clone().unwrap_or_default();
        ((!joins.is_empty()).then(|| aspect(fields, &joins)), problem)
    }

    fn is_user_managed(&self) -> bool {
        self.personal.as_ref().is_some_and(|fields| fields.get("userManaged") == Some(&json!(true)))
    }

    fn pairs(&self, DirectedJoin { end, join }: &DirectedJoin) -> ColumnPairs {
        let pairs = join.source.fields.iter().cloned().zip(join.target.fields.iter().cloned());
        self.canonical(ColumnPairs(pairs.collect()), *end)
    }

    /// The one spelling of pairs whose first columns are at `end`, so that equal relationships
    /// compare as equal.
    fn canonical(&self, pairs: ColumnPairs, end: usize) -> ColumnPairs {
        if self.to_itself { pairs.clone().seen_from(1).min(pairs) } else { pairs.seen_from(end) }
    }
}

fn beside_joins(data: &AspectData) -> Map<String, Value> {
    let mut fields: Map<String, Value> = data.read().unwrap_or_default();
    fields.remove("joins");
    fields
}

fn aspect(mut fields: Map<String, Value>, joins: &[Join]) -> AspectData {
    fields.insert("joins".into(), json!(joins));
    fields.sort_keys();
    AspectData::from(&Value::from(fields))
}
