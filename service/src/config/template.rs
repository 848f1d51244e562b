//! The fields of a declared aspect type.

use serde::Deserialize;
use tributary_model::{Annotations, Constraints, EnumValue, FieldType, Invalid, Template, limits};

use super::file::{Named, in_order};
use super::setting::{Setting, Syntax};
use super::short_form::{Short, ShortForms};
use super::{Config, Unusable};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct FieldTable {
    #[serde(rename = "type")]
    kind: Option<Setting>,
    required: bool,
    values: Vec<Short<ValueTable>>,
    fields: Named<Short<FieldTable>>,
    items: Option<Box<Short<FieldTable>>>,
    id: Option<Setting>,
    #[serde(rename = "ref")]
    reference: Option<Setting>,
    index: u32,
    display_name: Option<Setting>,
    description: Option<Setting>,
    deprecated: Option<Setting>,
    display_order: i32,
    string_type: Option<Setting>,
    string_values: Vec<Setting>,
}

impl ShortForms for FieldTable {
    const EXPECTED: &str = "a type such as \"string\", a list of an enum's values, or a table";

    fn of_text(kind: Setting) -> Option<Self> {
        Some(Self { kind: Some(kind), ..Self::default() })
    }

    fn of_list(names: Vec<Setting>) -> Option<Self> {
        let values = names.into_iter().filter_map(ValueTable::of_text).map(Short).collect();
        Some(Self { values, ..Self::default() })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ValueTable {
    name: Setting,
    #[serde(default)]
    index: u32,
    deprecated: Option<Setting>,
}

impl ShortForms for ValueTable {
    const EXPECTED: &str = "a name in quotes, or { name = \"OLD\", deprecated = \"why\" }";

    fn of_text(name: Setting) -> Option<Self> {
        Some(Self { name, index: 0, deprecated: None })
    }
}

impl Config {
    /// The template of the aspect type `id`. A `ref` to that id takes the shape of the whole.
    pub(super) fn template(
        &self,
        id: &str,
        fields: &Named<Short<FieldTable>>,
    ) -> Result<Template, Unusable> {
        let mut root = Template {
            name: id.into(),
            kind: FieldType::Record,
            record_fields: self.fields(fields)?,
            ..Template::default()
        };
        let named = |name: &Option<String>| name.as_deref() == Some(id);
        if any_part(&root, &|part| named(&part.type_ref))
            && !any_part(&root, &|part| named(&part.type_id))
        {
            root.type_id = Some(id.into());
        }
        Ok(root)
    }

    fn fields(&self, fields: &Named<Short<FieldTable>>) -> Result<Vec<Template>, Unusable> {
        in_order(fields)
            .into_iter()
            .map(|(name, field)| {
                Ok(Template { name: name.get_ref().clone(), ..self.field(name, &field.0)? })
            })
            .collect()
    }

    fn field(&self, key: &Setting, table: &FieldTable) -> Result<Template, Unusable> {
        let bare = |kind| Template { kind, ..Template::default() };
        let mut field = match &table.kind {
            Some(kind) => self.value(kind, Syntax::Text, |text| shape(text, 1))?,
            None if !table.values.is_empty() => bare(FieldType::Enum),
            None if table.items.is_some() => bare(FieldType::Array),
            None if !table.fields.is_empty() || table.reference.is_some() => {
                bare(FieldType::Record)
            }
            None => {
                return Err(self
                    .error(key.span(), "this field needs a `type`, such as \"string\"")
                    .into());
            }
        };
        // In `array<enum>` or `map<record>`, what else is said is said of the items.
        let inner = innermost(&mut field);
        inner.record_fields = self.fields(&table.fields)?;
        inner.type_id = table.id.as_ref().map(|id| self.text(id)).transpose()?;
        inner.type_ref = table.reference.as_ref().map(|id| self.text(id)).transpose()?;
        for Short(ValueTable { name, index, deprecated }) in &table.values {
            inner.enum_values.push(EnumValue {
                index: *index,
                name: self.text(name)?,
                deprecated: self.any_text(deprecated)?,
            });
        }
        if let Some(items) = &table.items {
            hold(inner, self.field(key, &items.0)?);
        }
        let annotations = Annotations {
            deprecated: self.any_text(&table.deprecated)?,
            display_name: self.any_text(&table.display_name)?,
            description: self.any_text(&table.description)?,
            display_order: table.display_order,
            string_type: self.any_text(&table.string_type)?,
            string_values: table
                .string_values
                .iter()
                .map(|value| self.text(value))
                .collect::<Result<_, _>>()?,
        };
        Ok(Template {
            index: table.index,
            constraints: Constraints { required: table.required },
            annotations,
            ..field
        })
    }
}

/// Reads `string`, or `map<array<int>>`.
fn shape(text: &str, level: usize) -> Result<Template, Invalid> {
    limits::at_most("the type", level, limits::TEMPLATE_LEVELS, "levels")?;
    let nested = text.trim().strip_suffix('>').and_then(|open| open.split_once('<'));
    let kind = nested.map_or(text, |(outer, _)| outer).trim().to_owned().try_into()?;
    let mut template = Template { kind, ..Template::default() };
    if let Some((_, inner)) = nested {
        hold(&mut template, shape(inner, level + 1)?);
    }
    Ok(template)
}

fn hold(outer: &mut Template, items: Template) {
    let slot =
        if outer.kind == FieldType::Map { &mut outer.map_items } else { &mut outer.array_items };
    *slot = Some(Box::new(Template { name: "item".into(), ..items }));
}

fn innermost(template: &mut Template) -> &mut Template {
    match template {
        Template { array_items: Some(items), .. } | Template { map_items: Some(items), .. } => {
            innermost(items)
        }
        plain => plain,
    }
}

fn any_part(template: &Template, test: &impl Fn(&Template) -> bool) -> bool {
    test(template)
        || template.record_fields.iter().chain(template.items()).any(|part| any_part(part, test))
}
