//! The page of what insights found.

use std::io;

use serde_json::Value;
use tributary_catalog::Found;
use tributary_model::{InferenceSource, SampleQuery};
use tributary_scan::{Changes, JoinReport, JoinSide, Report};

use super::Out;
use super::text::{clipped, counted, nonzero};

const WIDTH: usize = 100;

pub(crate) fn page(out: &mut Out, title: &str, target: &Found, report: &Report) -> io::Result<()> {
    let is_table = matches!((target, &report.tables[..]), (Found::Entry(name, _), [only]) if only.entry == *name);
    out.line(title)?;
    wrapped(&report.description).iter().try_for_each(|line| out.indented(line))?;
    let columns: Vec<_> = report
        .columns
        .iter()
        .map(|column| [column.name.clone(), column.description.clone()])
        .collect();
    if !columns.is_empty() {
        out.line("")?;
        out.table(["COLUMN", "DESCRIPTION"], &columns)?;
    }
    report.profile.iter().try_for_each(|data| profile(out, data))?;
    out.section("Usage", report.usage.iter().flat_map(usage).collect())?;
    // A namespace's joins would drown in their evidence, so there only the guesses have theirs.
    let join = |one: &JoinReport| {
        let has_evidence = one.inference_source > InferenceSource::TableConstraints
            && (is_table || report.joins.len() <= 30);
        let evidence =
            one.evidence.iter().filter(|_| has_evidence).map(|sentence| format!("    {sentence}"));
        [format!(
            "{} -> {}  {}",
            side(&one.source),
            side(&one.target),
            origin(one.inference_source, Some(one.confidence))
        )]
        .into_iter()
        .chain(evidence)
        .collect::<Vec<_>>()
    };
    out.section("Joins", report.joins.iter().flat_map(join).collect())?;
    out.section("Queries", queries(&report.queries))?;
    out.line("")?;
    out.line(match &report.published {
        Some(published) => format!("{title}: {}", changes(published)),
        None => "Nothing was stored. Add --publish to keep this, and make it searchable.".into(),
    })
}

pub(crate) fn changes(Changes { entries, links }: &Changes) -> String {
    let links = nonzero(&[
        (links.created, "created"),
        (links.updated, "updated"),
        (links.removed, "removed"),
    ]);
    match (entries, links.as_str()) {
        (0, "") => "insights published, with no change".into(),
        (_, "") => format!("insights published on {}", counted(*entries, "entry", "entries")),
        _ => format!(
            "insights published on {}; links: {links}",
            counted(*entries, "entry", "entries")
        ),
    }
}

fn side(side: &JoinSide) -> String {
    format!("{} ({})", side.table, side.fields.join(", "))
}

/// How a join is known, in a word or two.
pub(super) fn origin(known: InferenceSource, confidence: Option<f64>) -> String {
    let confidence = confidence.map(|confidence| format!(", {confidence:.2}")).unwrap_or_default();
    match known {
        InferenceSource::User => "[from a person]".into(),
        InferenceSource::TableConstraints => "[declared]".into(),
        InferenceSource::QueryHistory => format!("[seen in queries{confidence}]"),
        InferenceSource::Agent => format!("[inferred{confidence}]"),
    }
}

/// As a script: each question is a comment, on one line.
pub(super) fn queries(all: &[SampleQuery]) -> Vec<String> {
    let query = |one: &SampleQuery| {
        let question = one.description.iter().map(|question| format!("-- {question}"));
        let sql = format!("{};", one.sql.trim_end().trim_end_matches(';'));
        question.chain(sql.lines().map(Into::into)).collect::<Vec<_>>()
    };
    all.iter().map(query).collect::<Vec<_>>().join(&String::new())
}

pub(super) fn usage(data: &Value) -> Vec<String> {
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
    let metric = |metric: Value| {
        let name = match metric["name"].as_str().unwrap_or_default() {
            "total_queries" => "Queries",
            "execution_time" => "Milliseconds",
            other => other,
        };
        let points: Vec<_> = items(&metric["timeSeries"])
            .iter()
            .map(|point| {
                format!("{} in {}", point["value"], point["interval"].as_str().unwrap_or_default())
            })
            .collect();
        format!("{name}: {}", points.join(", "))
    };
    items(&data["metrics"]).into_iter().map(metric).collect()
}

/// The data of a `data-profile` aspect.
pub(super) fn profile(out: &mut Out, data: &Value) -> io::Result<()> {
    let about = &data["sourceDataInfo"];
    let rows = counted(about["scannedRows"].as_u64().unwrap_or(0), "row", "rows");
    let columns = data["fields"].as_object().into_iter().flatten();
    let columns: Vec<_> = columns.map(|(name, column)| column_profile(name, column)).collect();
    out.line("")?;
    let share = about["samplingPercentage"].as_f64();
    let share = share
        .map(|share| format!(" ({} of the table)", percent(share / 100.0)))
        .unwrap_or_default();
    out.line(match about["scope"].as_str() {
        _ if about["scannedRows"] == 0 && !columns.is_empty() => {
            "Profile, from the source's statistics".into()
        }
        Some("SAMPLED") => format!("Profile of a sample of {rows}{share}"),
        Some("PREVIEW") => format!("Profile of the first {rows}{share}"),
        _ => format!("Profile of all {rows}"),
    })?;
    out.table(["COLUMN", "NULL", "DISTINCT", "RANGE", "MEDIAN", "LENGTH", "COMMONEST"], &columns)
}

/// Never 0% or 100% for what is only near.
fn percent(share: f64) -> String {
    match format!("{:.1}%", 100.0 * share).replace(".0%", "%") {
        text if text == "0%" && share > 0.0 => "<0.1%".into(),
        text if text == "100%" && share < 1.0 => ">99.9%".into(),
        text => text,
    }
}

/// With four decimal places, or more where it takes them to show four digits.
fn figure(number: f64) -> String {
    if number != 0.0 && !(1e-9..1e16).contains(&number.abs()) {
        return format!("{number:.3e}");
    }
    if number.fract() == 0.0 {
        return number.to_string();
    }
    let places = (3.0 - number.abs().log10().floor()).max(4.0) as usize;
    let rounded: f64 = format!("{number:.places$}").parse().unwrap_or(number);
    rounded.to_string()
}

fn column_profile(name: &str, column: &Value) -> [String; 7] {
    let percent = |share: &Value| share.as_f64().map(percent).unwrap_or_default();
    let number = |value: &Value| match value.as_f64() {
        Some(number) => figure(number),
        None => value.as_str().unwrap_or_default().replace("T00:00:00Z", ""),
    };
    let range = |of: &Value| match [number(&of["min"]), number(&of["max"])] {
        [_, max] if of["min"] == of["max"] => max,
        // Rounding has made them look alike.
        [min, max] if min == max => format!("{} to {}", of["min"], of["max"]),
        [min, max] if min.is_empty() => format!("up to {max}"),
        [min, max] => format!("{min} to {max}"),
    };
    let top = column["topN"].as_array().into_iter().flatten().take(3);
    let top: Vec<_> = top
        .map(|one| {
            format!(
                "{} ({})",
                clipped(one["value"].as_str().unwrap_or_default(), 20),
                percent(&one["ratio"])
            )
        })
        .collect();
    [
        name.into(),
        percent(&column["nullness"]),
        percent(&column["uniqueness"]),
        range(&column["numeric"]) + &range(&column["datetime"]),
        number(&column["numeric"]["quartiles"][1]),
        range(&column["string"]["length"]),
        top.join(", "),
    ]
}

fn wrapped(text: &str) -> Vec<String> {
    textwrap::wrap(text, WIDTH).into_iter().map(Into::into).collect()
}
