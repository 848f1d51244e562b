//! The columns in a partitioning expression.

use tributary_sdk::aspects::Schema;

/// The columns that an expression names, in the table's order. `PARTITION BY KEY ()` names none, and
/// means the primary key.
pub(super) fn key_columns(expression: &str, schema: &Schema) -> Vec<String> {
    if expression.is_empty() {
        return schema.primary_key.iter().flat_map(|key| key.fields.clone()).collect();
    }
    let named = identifiers(expression);
    let columns = schema.fields.iter().map(|field| field.name.clone());
    columns.filter(|name| named.contains(&name.to_lowercase())).collect()
}

/// MySQL 5.7 keeps an expression as it was typed, so a name may be unquoted and in any case.
fn identifiers(expression: &str) -> Vec<String> {
    let is_in_word = |c: &char| c.is_alphanumeric() || matches!(c, '_' | '$');
    let mut names = Vec::new();
    let mut rest = expression.chars().peekable();
    while let Some(first) = rest.next() {
        let mut name = String::new();
        if matches!(first, '`' | '"') {
            while let Some(c) =
                rest.next().filter(|c| *c != first || rest.next_if_eq(&first).is_some())
            {
                name.push(c);
            }
        } else if is_in_word(&first) {
            name.push(first);
            name.extend(std::iter::from_fn(|| rest.next_if(is_in_word)));
        }
        let is_function = rest.clone().find(|c| !c.is_whitespace()) == Some('(');
        if !name.is_empty() && !is_function {
            names.push(name.to_lowercase());
        }
    }
    names
}
