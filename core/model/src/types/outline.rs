//! A definition as flat lines of words, for people and for diffs.

use crate::{ColumnRule, Definition, EndRule, Placement, Template, TypeName};

impl Definition {
    /// All that it says, as labels and values.
    pub fn outline(&self) -> Vec<(String, String)> {
        let (display_name, description, labels) = self.about();
        let flag = |set: bool| if set { "yes".to_owned() } else { String::new() };
        let mut facts = vec![
            ("display name", display_name.to_owned()),
            ("description", description.to_owned()),
        ];
        let mut fields = Vec::new();
        match self {
            Self::EntryGroup(_) => {}
            Self::AspectType(one) => {
                let only = (one.placement != Placement::Anywhere).then(|| word(one.placement));
                facts.extend([
                    ("only on", only.unwrap_or_default()),
                    ("holds data", flag(one.holds_data())),
                    ("restricted", flag(one.restricted)),
                    ("volatile", flag(one.volatile)),
                ]);
                list_fields(&one.metadata_template, "field ", &mut fields);
            }
            Self::EntryType(one) => facts.extend([
                ("aliases", one.type_aliases.join(", ")),
                ("system", one.system.clone()),
                ("platform", one.platform.clone()),
                ("role", one.role.map(word).unwrap_or_default()),
                ("restricted", flag(one.restricted)),
                ("required aspects", ids(&one.required_aspects)),
                ("optional aspects", ids(&one.optional_aspects)),
            ]),
            Self::EntryLinkType(one) => facts.extend([
                ("directed", if one.directed { "yes" } else { "no" }.to_owned()),
                (if one.directed { "source" } else { "one end" }, end(&one.source)),
                (if one.directed { "target" } else { "other end" }, end(&one.target)),
                ("to itself", flag(one.to_itself)),
                ("required aspects", ids(&one.required_aspects)),
            ]),
        }
        let facts = facts
            .into_iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(label, value)| (label.into(), value));
        facts
            .chain(labels.iter().map(|(key, value)| (format!("label {key}"), value.clone())))
            .chain(fields)
            .collect()
    }
}

fn word(variant: impl std::fmt::Debug) -> String {
    format!("{variant:?}").to_lowercase()
}

fn ids(names: &[TypeName]) -> String {
    names.iter().map(TypeName::id).collect::<Vec<_>>().join(", ")
}

fn end(rule: &EndRule) -> String {
    let entry =
        if rule.entry_types.is_empty() { "any entry".into() } else { ids(&rule.entry_types) };
    match rule.column {
        ColumnRule::Never => entry,
        ColumnRule::Optional => format!("{entry}, or a column of it"),
        ColumnRule::Required => format!("a column of {entry}"),
    }
}

fn list_fields(record: &Template, prefix: &str, lines: &mut Vec<(String, String)>) {
    for field in &record.record_fields {
        let label = format!("{prefix}{}", field.name);
        let notes = &field.annotations;
        let remarks = [
            if field.constraints.required { "required" } else { "" },
            if notes.deprecated.is_empty() { "" } else { "deprecated" },
            &notes.deprecated,
            &notes.display_name,
            &notes.description,
        ];
        let remarks: String =
            remarks.iter().filter(|text| !text.is_empty()).flat_map(|text| ["; ", text]).collect();
        lines.push((label.clone(), shape(field) + &remarks));
        let innermost = std::iter::successors(Some(field), |outer| outer.items()).last();
        list_fields(innermost.unwrap_or(field), &format!("{label}."), lines);
    }
}

fn shape(field: &Template) -> String {
    let value = |value: &crate::EnumValue| {
        format!("{}{}", value.name, if value.deprecated.is_empty() { "" } else { " (deprecated)" })
    };
    let detail = match (field.items(), field.type_ref.as_ref().or(field.type_id.as_ref())) {
        (Some(items), _) => format!("of {}", shape(items)),
        (_, Some(id)) => id.clone(),
        _ => field.enum_values.iter().map(value).collect::<Vec<_>>().join(" | "),
    };
    format!("{} {detail}", field.kind).trim_end().into()
}
