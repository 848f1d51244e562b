//! The filters of lists: comparisons with AND, OR, NOT and parentheses, as in Google's AIP-160.

use std::cmp::Ordering;

use heck::ToLowerCamelCase;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};
use tributary_model::{Invalid, limits};
use wildmatch::WildMatchPattern;

use crate::http::names::with_system_project;

const CHARACTERS: usize = 16_000;
const LEVELS: usize = 32;
const OPERATORS: [&str; 7] = ["!=", "<=", ">=", "=", "<", ">", ":"];

pub(super) enum Filter {
    All(Vec<Filter>),
    Any(Vec<Filter>),
    Not(Box<Filter>),
    Test(Test),
}

pub(super) struct Test {
    path: Vec<String>,
    operator: &'static str,
    value: String,
}

impl Filter {
    /// `fields` are the paths that it may test, in camel case.
    pub(super) fn parse(text: &str, fields: &[&str]) -> Result<Self, Invalid> {
        limits::at_most("the filter", text.chars().count(), CHARACTERS, "characters")?;
        let mut parser = Parser { rest: text, fields };
        let filter = parser.all(0).and_then(|filter| {
            if parser.rest.is_empty() { Ok(filter) } else { Err(parser.expected("no `)`")) }
        });
        filter.map_err(|error| error.within("filter"))
    }

    pub(super) fn passes(&self, item: &impl Serialize) -> bool {
        matches!(self, Self::All(all) if all.is_empty()) || self.matches(&json!(item))
    }

    fn matches(&self, item: &Value) -> bool {
        match self {
            Self::All(all) => all.iter().all(|one| one.matches(item)),
            Self::Any(all) => all.iter().any(|one| one.matches(item)),
            Self::Not(inner) => !inner.matches(item),
            Self::Test(test) => test.holds(item, &test.path) != (test.operator == "!="),
        }
    }

    /// The value that a field must equal for anything to pass, if there is one.
    pub(super) fn demands(&self, field: &str) -> Option<&str> {
        match self {
            Self::All(all) => all.iter().find_map(|one| one.demands(field)),
            Self::Test(test)
                if test.operator == "="
                    && test.path.join(".") == field
                    && !test.value.contains('*') =>
            {
                Some(&test.value)
            }
            _ => None,
        }
    }

    /// Gives the values that a field is compared with their usual spelling.
    pub(super) fn respell(&mut self, field: &str, usual: &dyn Fn(&str) -> String) {
        match self {
            Self::All(all) | Self::Any(all) => {
                all.iter_mut().for_each(|one| one.respell(field, usual))
            }
            Self::Not(inner) => inner.respell(field, usual),
            Self::Test(test) if test.path.join(".") == field => test.value = usual(&test.value),
            Self::Test(_) => {}
        }
    }
}

impl Test {
    /// For `!=`, whether `=` holds.
    fn holds(&self, found: &Value, path: &[String]) -> bool {
        let text = match (found, path) {
            (Value::Array(items), _) => return items.iter().any(|item| self.holds(item, path)),
            (_, [first, rest @ ..]) => return self.holds(&found[first], rest),
            (Value::Null, _) if self.operator != "=" && self.operator != "!=" => return false,
            _ if self.operator == ":" && self.value == "*" => return true,
            (Value::Object(fields), _) => {
                return self.operator == ":" && fields.contains_key(&self.value);
            }
            (Value::Null, _) => String::new(),
            (Value::String(text), _) => text.clone(),
            (other, _) => other.to_string(),
        };
        let order =
            match (found.as_f64().zip(self.value.parse().ok()), self.value.parse::<Timestamp>()) {
                (Some((found, wanted)), _) => found.total_cmp(&wanted),
                (_, Ok(wanted)) if let Ok(found) = text.parse::<Timestamp>() => found.cmp(&wanted),
                _ => text.cmp(&self.value),
            };
        match self.operator {
            ":" => text.contains(&self.value),
            "=" | "!=" => {
                order == Ordering::Equal
                    || self.value.contains('*')
                        && WildMatchPattern::<'*', '\0'>::new(&self.value).matches(&text)
            }
            "<" => order.is_lt(),
            "<=" => order.is_le(),
            ">" => order.is_gt(),
            _ => order.is_ge(),
        }
    }
}

struct Parser<'a> {
    rest: &'a str,
    fields: &'a [&'a str],
}

impl<'a> Parser<'a> {
    fn all(&mut self, level: usize) -> Result<Filter, Invalid> {
        let mut all = Vec::new();
        while {
            self.rest = self.rest.trim_start();
            !self.rest.is_empty() && !self.rest.starts_with(')')
        } {
            if !all.is_empty() {
                self.keyword("AND");
            }
            // OR binds tighter than AND.
            let mut any = vec![self.term(level)?];
            while self.keyword("OR") {
                any.push(self.term(level)?);
            }
            all.push(if any.len() == 1 { any.remove(0) } else { Filter::Any(any) });
        }
        Ok(Filter::All(all))
    }

    fn term(&mut self, level: usize) -> Result<Filter, Invalid> {
        limits::at_most("it", level, LEVELS, "levels")?;
        if self.keyword("NOT") || self.sign("-") {
            return Ok(Filter::Not(Box::new(self.term(level + 1)?)));
        }
        if self.sign("(") {
            let inner = self.all(level + 1)?;
            return if self.sign(")") { Ok(inner) } else { Err(self.expected("`)`")) };
        }
        let field = self.until(|c| c.is_whitespace() || "!<>=:()".contains(c));
        let path: Vec<String> = match field.rsplit_once("labels.") {
            Some((outer, key)) => outer
                .split_terminator('.')
                .map(ToLowerCamelCase::to_lower_camel_case)
                .chain(["labels".into(), key.trim_matches('"').into()])
                .collect(),
            None => field.split('.').map(ToLowerCamelCase::to_lower_camel_case).collect(),
        };
        let known = path
            .iter()
            .position(|segment| segment == "labels")
            .map_or(&path[..], |at| &path[..=at])
            .join(".");
        if field.is_empty() {
            return Err(self.expected("a field"));
        } else if !self.fields.contains(&&*known) {
            return Err(Invalid::unknown("field", field, self.fields.iter().copied()));
        }
        let operator = OPERATORS
            .into_iter()
            .find(|operator| self.sign(operator))
            .ok_or_else(|| self.expected("one of = != < <= > >= :"))?;
        let value = with_system_project(&self.value()?);
        if known.ends_with("Time")
            && operator != ":"
            && value.parse::<jiff::civil::Date>().is_err()
            && value.parse::<Timestamp>().is_err()
        {
            return Err(Invalid::new(format!(
                "`{field}` is compared with a time, such as \"2026-01-31T09:00:00Z\""
            )));
        }
        Ok(Filter::Test(Test { path, operator, value }))
    }

    fn value(&mut self) -> Result<String, Invalid> {
        let Some(quote) = ["\"", "'"].into_iter().find(|quote| self.sign(quote)) else {
            let word = self.until(|c| c.is_whitespace() || c == ')');
            return if word.is_empty() { Err(self.expected("a value")) } else { Ok(word.into()) };
        };
        let mut text = String::new();
        let mut characters = self.rest.chars();
        while let Some(next) = characters.next() {
            if quote.starts_with(next) {
                self.rest = characters.as_str();
                return Ok(text);
            }
            text.extend(if next == '\\' { characters.next() } else { Some(next) });
        }
        Err(Invalid::new(format!("a {quote} is not closed")))
    }

    fn until(&mut self, ends: impl Fn(char) -> bool) -> &'a str {
        let word;
        (word, self.rest) = self.rest.split_at(self.rest.find(ends).unwrap_or(self.rest.len()));
        word
    }

    fn sign(&mut self, sign: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }

    fn keyword(&mut self, word: &str) -> bool {
        let after = self.rest.trim_start().strip_prefix(word);
        after.is_some_and(|after| {
            after.chars().next().is_none_or(|next| next.is_whitespace() || next == '(')
        }) && self.sign(word)
    }

    fn expected(&self, what: &str) -> Invalid {
        match self.rest.chars().take(40).collect::<String>() {
            rest if rest.is_empty() => Invalid::new(format!("expected {what} at its end")),
            rest => Invalid::new(format!("expected {what} at `{rest}`")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIELDS: [&str; 5] = ["name", "termCount", "createTime", "labels", "ends.name"];

    #[test]
    fn filters_compare_by_the_type_of_the_field() {
        let item = json!({ "name": "a b", "termCount": 10, "createTime": "2026-01-01T00:00:00.5Z", "labels": { "cost_center": "x" }, "ends": [{ "name": "p" }, { "name": "q" }] });
        let passes = |text| Filter::parse(text, &FIELDS).unwrap().passes(&item);
        for text in [
            "",
            r#"name="a b""#,
            "name = a*",
            "term_count > 9",
            "labels:cost_center",
            "labels.cost_center='x'",
            "NOT labels.k:*",
            "labels.k != v",
            "create_time > 2026-01-01T01:00:00+01:00",
            "ends.name=q ends.name=p",
            "name=x OR name<b AND (-termCount=1)",
        ] {
            assert!(passes(text), "{text}");
        }
        for text in [
            "name=a",
            "name=A*",
            "labels:costCenter",
            "ends.name!=q",
            "name=x AND termCount=1 OR termCount=10",
            "labels.k<z",
        ] {
            assert!(!passes(text), "{text}");
        }
    }

    #[test]
    fn a_filter_that_is_cut_short_or_too_deep_is_refused() {
        for text in [
            "name",
            "name=",
            "nme=a",
            "createTime>yesterday",
            "(name=a",
            "name=a)",
            "name=\"a",
            "name=a AND",
            "name=a OR",
            "=a",
            &"(".repeat(100),
            &"-".repeat(100),
        ] {
            assert!(Filter::parse(text, &FIELDS).is_err(), "{text}");
        }
    }
}
