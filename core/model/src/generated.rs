//! The aspects that insights write and people edit: `queries`, `descriptions` and `sensitivity`.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::descriptions::{generated_descriptions, own_descriptions};
use crate::template::is_blank;
use crate::{AspectData, AspectKey, ColumnPath, Layer, Writer};

/// An item of a `queries` aspect.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SampleQuery {
    /// The question that it answers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// `AGENT` or `USER`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// The query.
    pub sql: String,
    /// Its dialect.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sql_dialect: Option<String>,
}

impl SampleQuery {
    /// The items of a `queries` aspect.
    pub fn all_in(data: &AspectData) -> Vec<Self> {
        #[derive(Deserialize)]
        struct Queries {
            queries: Vec<SampleQuery>,
        }
        data.read::<Queries>().map(|all| all.queries).unwrap_or_default()
    }

    fn is_agents(&self) -> bool {
        self.source.as_deref() == Some("AGENT")
    }

    /// A person's version of a query stands in for it, whichever half they reworded.
    pub fn supersedes(&self, other: &Self) -> bool {
        self.sql == other.sql || self.description.is_some() && self.description == other.description
    }
}

pub(crate) fn is_user_managed(data: &AspectData) -> bool {
    data.read::<Value>().is_some_and(|data| data["userManaged"] == true)
}

fn with_queries(data: &AspectData, queries: &[SampleQuery]) -> AspectData {
    let mut fields: Map<String, Value> = data.read().unwrap_or_default();
    fields.insert("queries".into(), json!(queries));
    fields.sort_keys();
    AspectData::from(&Value::from(fields))
}

impl AspectKey {
    /// Whether a person's write of this aspect also replaces what insights wrote.
    pub fn is_shared_with_insights(&self) -> bool {
        self.aspect_type.is("queries") || self.aspect_type.is("descriptions")
    }

    /// Whether a person's write or removal of this aspect can outdate published insights.
    pub fn bears_on_insights(&self) -> bool {
        self.aspect_type.is("sensitivity") || self.is_shared_with_insights()
    }

    /// Whether a person sends back a copy from before the last run that changed the aspect. What
    /// they changed can then not be told from what the run changed.
    pub fn is_outdated_copy(&self, data: &AspectData, stack: &[&Layer]) -> bool {
        let job = |data: &AspectData| data.read::<Map<String, Value>>()?.remove("job");
        let generated = stack.iter().find(|layer| layer.writer == Writer::Insights);
        let is_managed = is_user_managed(data) || stack.iter().any(|it| is_user_managed(&it.data));
        self.is_shared_with_insights()
            && !is_managed
            && generated
                .and_then(|layer| job(&layer.data))
                .zip(job(data))
                .is_some_and(|(a, b)| a != b)
    }

    /// The layers that a person's write goes to, given the aspect's stored layers. What they wrote
    /// or changed is theirs. What they sent back unchanged stays with insights, for the next run
    /// to replace.
    pub fn split_write(
        &self,
        data: AspectData,
        stack: &[&Layer],
    ) -> Vec<(Writer, Option<AspectData>)> {
        if !self.is_shared_with_insights() || is_user_managed(&data) {
            return vec![(Writer::Person, Some(data))];
        }
        // The layer of insights takes all that was sent, so the aspect reads back in that order.
        let fields: Value = data.read().unwrap_or_default();
        let is_empty =
            ["description", "fields", "queries"].iter().all(|key| is_blank(&fields[key]));
        let (person, insights) = if is_empty {
            (None, None)
        } else if self.aspect_type.is("queries") {
            split_queries(&data, stack)
        } else {
            match own_descriptions(&data, stack) {
                Some(own) if own == data && stack.is_empty() => (Some(own), None),
                own => (own.clone(), Some(generated_descriptions(&data, own.as_ref(), stack))),
            }
        };
        vec![(Writer::Person, person), (Writer::Insights, insights)]
    }
}

/// The layers of a person and of insights. A query that was changed becomes the user's, even if it
/// is still marked as the agent's.
fn split_queries(sent: &AspectData, stack: &[&Layer]) -> (Option<AspectData>, Option<AspectData>) {
    let known: Vec<_> = stack.iter().flat_map(|layer| SampleQuery::all_in(&layer.data)).collect();
    let mut queries = SampleQuery::all_in(sent);
    let mut data = sent.clone();
    let is_changed = |query: &SampleQuery| {
        let is_same =
            |old: &SampleQuery| old.sql == query.sql && old.description == query.description;
        query.is_agents() && !known.is_empty() && !known.iter().any(is_same)
    };
    if queries.iter().any(is_changed) {
        for query in queries.iter_mut().filter(|query| is_changed(query)) {
            query.source = Some("USER".into());
        }
        data = with_queries(sent, &queries);
    }
    let total = queries.len();
    queries.retain(|query| !query.is_agents());
    match queries.len() {
        0 => (None, Some(data)),
        own if own == total => (Some(data), None),
        _ => (Some(with_queries(&data, &queries)), Some(data)),
    }
}

/// People's queries, and then those of other writers that they have not taken over.
pub(crate) fn merge_queries(stack: &[&Layer]) -> AspectData {
    let first = &stack[0].data;
    let last = &stack[stack.len() - 1].data;
    let mut queries = SampleQuery::all_in(first);
    if is_user_managed(first) {
        return first.clone();
    }
    let as_sent = SampleQuery::all_in(last);
    if stack.len() == 2 && queries.iter().eq(as_sent.iter().filter(|query| !query.is_agents())) {
        return last.clone();
    }
    for layer in &stack[1..] {
        let mut more = SampleQuery::all_in(&layer.data);
        more.retain(|query| !queries.iter().any(|own| own.supersedes(query)));
        queries.append(&mut more);
    }
    with_queries(last, &queries)
}

/// The data of a `sensitivity` aspect.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sensitivity {
    /// What the column holds.
    pub kind: PersonalData,
    /// Why it is thought to.
    #[serde(default)]
    pub reason: String,
}

impl Layer {
    /// Whether this is a mark that its column has only because it is made from a marked one.
    pub fn is_inherited_mark(&self) -> bool {
        self.writer == Writer::Insights
            && self.key.aspect_type.is("sensitivity")
            && Sensitivity::is_inherited(&self.data)
    }
}

impl Sensitivity {
    /// The mark of a column that is made from personal data. It does not say from which, as its
    /// readers may not be allowed to know.
    pub fn inherited(kind: PersonalData) -> AspectData {
        let reason = "It is copied or derived from a column of personal data.";
        AspectData::from(&json!({ "inherited": true, "kind": kind, "reason": reason }))
    }

    /// Whether an aspect's data is that of [`Self::inherited`].
    pub fn is_inherited(data: &AspectData) -> bool {
        data.read::<Value>().is_some_and(|data| data["inherited"] == true)
    }

    /// Whether an aspect's data marks its column as personal. Only the kind `NONE` does not.
    pub fn is_mark(data: &AspectData) -> bool {
        data.read::<Self>().is_none_or(|said| said.kind != PersonalData::None)
    }
}

/// The kinds of personal data.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[allow(missing_docs, reason = "the names say it")]
pub enum PersonalData {
    None,
    Email,
    Phone,
    PaymentCard,
    NationalId,
    BankAccount,
    PersonName,
    PostalAddress,
    BirthDate,
    IpAddress,
    Credential,
    Other,
}

/// Takes the values of the columns that a person calls sensitive, or that inherit a mark, out of the profile that insights wrote.
pub fn withhold_values<'a>(layers: impl Iterator<Item = &'a mut Layer>) {
    let mut profile = None;
    let mut sensitive = Vec::new();
    for layer in layers {
        match layer.writer {
            Writer::Insights if layer.key.aspect_type.is("data-profile") => profile = Some(layer),
            Writer::Insights if layer.is_inherited_mark() => sensitive.push(&layer.key.path),
            Writer::Person if layer.key.aspect_type.is("sensitivity") => {
                sensitive.extend(Sensitivity::is_mark(&layer.data).then_some(&layer.key.path));
            }
            _ => {}
        }
    }
    let Some(profile) = profile.filter(|_| !sensitive.is_empty()) else { return };
    let mut data: Value = profile.data.read().unwrap_or_default();
    for (name, column) in
        data.get_mut("fields").and_then(Value::as_object_mut).into_iter().flatten()
    {
        if let Some(column) = column.as_object_mut()
            && sensitive.contains(&&ColumnPath::of([name]))
        {
            column.retain(|key, _| !matches!(key.as_str(), "topN" | "numeric" | "datetime"));
        }
    }
    profile.data = AspectData::from(&data);
}
