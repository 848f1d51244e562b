//! The aspects that insights write and people edit: `queries`, `descriptions` and `sensitivity`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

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
    fn supersedes(&self, other: &Self) -> bool {
        self.sql == other.sql || self.description.is_some() && self.description == other.description
    }
}

fn is_user_managed(data: &AspectData) -> bool {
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

    /// The layers that a person's write goes to: what the next run may replace is not theirs.
    pub fn split_write(&self, data: AspectData) -> Vec<(Writer, Option<AspectData>)> {
        if !self.is_shared_with_insights() || is_user_managed(&data) {
            return vec![(Writer::Person, Some(data))];
        }
        let mut own = SampleQuery::all_in(&data);
        let sent = own.len();
        own.retain(|query| !query.is_agents());
        // The layer of insights takes the whole list, and so keeps its order.
        let (person, insights) = match own.len() {
            0 => (None, Some(data)),
            kept if kept == sent => (Some(data), None),
            _ => (Some(with_queries(&data, &own)), Some(data)),
        };
        vec![(Writer::Person, person), (Writer::Insights, insights)]
    }
}

/// People's queries, and then those of other writers that they have not taken over.
pub(crate) fn merge_queries(stack: &[&Layer]) -> AspectData {
    let (first, last) = (&stack[0].data, &stack[stack.len() - 1].data);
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

/// The texts of a `descriptions` aspect, by column. The entry's own is under the empty path.
pub fn described_columns(data: &AspectData) -> BTreeMap<ColumnPath, String> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Described {
        name: String,
        description: String,
        fields: Vec<Described>,
    }
    let mut pending = vec![(ColumnPath::default(), data.read::<Described>().unwrap_or_default())];
    let mut texts = BTreeMap::new();
    while let Some((path, Described { description, fields, .. })) = pending.pop() {
        pending.extend(fields.into_iter().map(|field| (path.child(&field.name), field)));
        texts.extend((!description.is_empty()).then_some((path, description)));
    }
    texts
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

/// Takes the values of the columns that a person calls sensitive out of the profile that insights wrote.
pub fn withhold_values<'a>(layers: impl Iterator<Item = &'a mut Layer>) {
    let (mut profile, mut sensitive) = (None, Vec::new());
    for layer in layers {
        match layer.writer {
            Writer::Insights if layer.key.aspect_type.is("data-profile") => profile = Some(layer),
            Writer::Person if layer.key.aspect_type.is("sensitivity") => {
                let kind = layer.data.read::<Sensitivity>().map(|said| said.kind);
                sensitive.extend((kind != Some(PersonalData::None)).then_some(&layer.key.path));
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
