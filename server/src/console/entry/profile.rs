//! A table's profile: how much of the table it is of, and each column's figures.

use maud::{Markup, Render, html};
use serde_json::Value;

use super::Subject;
use crate::console::widgets::{bar, counted, facts, number, percent};

/// The data of a `data-profile` aspect that has figures for some columns.
pub(super) struct Profile(Value);

impl Profile {
    pub(super) fn of(subject: &Subject<'_>) -> Option<Self> {
        let data: Value = subject.aspect("data-profile")?.read()?;
        data["fields"].as_object().is_some_and(|all| !all.is_empty()).then_some(Self(data))
    }

    /// The figures of a top-level column.
    pub(super) fn column(&self, name: &str) -> Option<&Value> {
        self.0["fields"].get(name)
    }

    /// Says how much of the table was read.
    pub(super) fn extent(&self) -> Markup {
        let about = &self.0["sourceDataInfo"];
        let rows = about["scannedRows"].as_u64();
        let share = about["samplingPercentage"].as_f64().filter(|_| about["scope"] != "ALL");
        let share = share.map(|part| format!(" ({} of the table)", percent(part / 100.0)));
        let read = rows.map(|rows| counted(rows, "row") + &share.unwrap_or_default());
        let words = match (about["scope"].as_str(), read) {
            _ if rows == Some(0) => "from the source's statistics: no row was read".into(),
            (Some("ALL"), Some(rows)) => format!("of all {rows}"),
            (Some("SAMPLED"), Some(rows)) => format!("of a sample of {rows}"),
            (Some("PREVIEW"), Some(rows)) => {
                format!("of the first {rows}, which may not be like the rest")
            }
            (_, Some(rows)) => format!("of {rows}"),
            (_, None) => "of an unknown part of the table".into(),
        };
        html! { p.hint.extent { "The profile is " (words) "." } }
    }
}

pub(super) fn shares(profile: &Value) -> Markup {
    let filled = profile["nullness"].as_f64().map(|nulls| 1.0 - nulls);
    html! {
        .shares {
            @for (words, share) in [("filled", filled), ("distinct", profile["uniqueness"].as_f64())] {
                @if let Some(share) = share { (bar(words, share)) span { (percent(share)) " " (words) } }
            }
        }
    }
}

/// A number with three decimals, or with four digits if it is too small for that.
fn figure(value: &Value) -> Option<Markup> {
    let Some(number) = value.as_f64() else { return value.as_str().map(Render::render) };
    let size = number.abs();
    let text = if number.fract() == 0.0 {
        value.to_string().trim_end_matches(".0").into()
    } else if size < 1e-6 {
        format!("{number:.3e}")
    } else {
        let decimals = (3.0 - size.log10().floor()).max(3.0) as usize;
        format!("{number:.decimals$}").trim_end_matches('0').trim_end_matches('.').into()
    };
    Some(text.render())
}

pub(super) fn card(profile: &Value) -> Markup {
    let range = profile.get("numeric").unwrap_or(&profile["datetime"]);
    let length = &profile.get("string").unwrap_or(&profile["array"])["length"];
    let figures = [
        ("Least", &range["min"]),
        ("Median", &range["quartiles"][1]),
        ("Mean", &range["avg"]),
        ("Greatest", &range["max"]),
        ("Standard deviation", &range["stdDev"]),
        ("Shortest", &length["min"]),
        ("Mean length", &length["avg"]),
        ("Longest", &length["max"]),
    ];
    html! {
        .card.padded.profile {
            div { (shares(profile)) (facts(figures.map(|(words, value)| (words, figure(value))))) }
            @if let Some(top) = profile["topN"].as_array().filter(|top| !top.is_empty()) {
                div {
                    h3 { "Commonest values" }
                    .commonest { @for one in top {
                        @let (value, share) = (one["value"].as_str().unwrap_or_default(), one["ratio"].as_f64().unwrap_or(0.0));
                        span.name title=(value) { (value) }
                        (bar(value, share / top[0]["ratio"].as_f64().unwrap_or(1.0)))
                        span.muted { (percent(share)) " · " (number(one["count"].as_u64().unwrap_or(0))) }
                    } }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_figure_keeps_its_size_and_a_whole_one_its_digits() {
        for (value, shown) in [
            (json!(0.0), "0"),
            (json!(100.0), "100"),
            (json!(-12.345_67), "-12.346"),
            (json!(99.999_9), "100"),
            (json!(0.000_012_345_6), "0.00001235"),
            (json!(2.5e-12), "2.500e-12"),
            (json!(1_234_567_890_123_456_790_i64), "1234567890123456790"),
        ] {
            assert_eq!(figure(&value).unwrap().into_string(), shown);
        }
    }
}
