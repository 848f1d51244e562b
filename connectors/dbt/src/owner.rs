//! The owners that a group, an exposure or `meta.owner` names.

use serde::Deserialize;
use serde_json::Value;
use tributary_sdk::aspects::Contact;

/// dbt gives `meta.owner` no shape, so this reads the usual ones and takes any other to name nobody.
#[derive(Default, Deserialize)]
#[serde(from = "Value")]
pub struct Owners(Box<[Contact]>);

impl From<Value> for Owners {
    fn from(value: Value) -> Self {
        Self::named_by(&value)
    }
}

impl Owners {
    pub fn named_by(value: &Value) -> Self {
        Self(contacts(value).into())
    }

    pub fn contacts(&self) -> &[Contact] {
        &self.0
    }
}

fn contacts(value: &Value) -> Vec<Contact> {
    match value {
        Value::String(text) => in_text(text),
        Value::Array(items) => items.iter().flat_map(contacts).collect(),
        Value::Object(_) => in_record(value),
        _ => Vec::new(),
    }
}

/// A `name`, an `email` that may be a list, or both.
fn in_record(record: &Value) -> Vec<Contact> {
    let name = record["name"].as_str().unwrap_or_default().trim();
    let emails = match &record["email"] {
        Value::Array(emails) => emails.as_slice(),
        email => std::slice::from_ref(email),
    };
    let emails = emails.iter().filter_map(Value::as_str).map(str::trim);
    let emails = emails.filter(|email| !email.is_empty());
    let mut contacts: Vec<_> = emails.map(|email| Contact::owner(name, email)).collect();
    if contacts.is_empty() && !name.is_empty() {
        contacts.push(Contact::owner(name, ""));
    }
    contacts
}

/// Commas separate only email addresses and handles, since a team's name may have one.
fn in_text(text: &str) -> Vec<Contact> {
    let parts: Vec<_> = text.split(',').map(str::trim).filter(|part| !part.is_empty()).collect();
    if parts.iter().all(|part| part.contains('@')) {
        parts.into_iter().map(one_in_text).collect()
    } else {
        vec![one_in_text(text.trim())]
    }
}

/// `Ann Lee <ann@example.com>`, an email address, or a name.
fn one_in_text(text: &str) -> Contact {
    match text.strip_suffix('>').and_then(|text| text.split_once('<')) {
        Some((name, email)) if is_email(email) => Contact::owner(name.trim(), email),
        _ if is_email(text) => Contact::owner("", text),
        _ => Contact::owner(text, ""),
    }
}

fn is_email(text: &str) -> bool {
    let has_user_and_domain =
        text.split_once('@').is_some_and(|(user, domain)| !user.is_empty() && !domain.is_empty());
    has_user_and_domain && !text.contains(|c: char| c.is_whitespace() || c == ':')
}
