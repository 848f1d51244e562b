//! Telling personal data by the form of a value.

use std::net::IpAddr;
use std::sync::LazyLock;

use regex_lite::Regex;
use tributary_model::PersonalData;

use crate::words::Vocabulary;

/// The endings of files' names, such as `logo@2x.png`, that are no top-level domain.
const FILE_ENDINGS: [&str; 15] = [
    "png", "jpg", "jpeg", "gif", "svg", "webp", "avif", "ico", "css", "js", "json", "html", "pdf",
    "tgz", "txt",
];
/// What the numbers of things are called, which may have the form of a person's by chance.
static THINGS: Vocabulary = LazyLock::new(|| {
    "version ver release build revision firmware section clause oid sku isbn ean gtin upc barcode isin"
        .into()
});

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// The kind of personal data that one value has the form of, or has within it.
pub(crate) fn by_value(text: &str) -> Option<PersonalData> {
    static FORMS: LazyLock<[(PersonalData, Regex); 3]> = LazyLock::new(|| {
        [
            (
                PersonalData::NationalId,
                r"\b(\d{3}-\d\d-\d{4}|[A-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]|\d{3}\.\d{3}\.\d{3}-\d\d)\b",
            ),
            (PersonalData::BankAccount, r"^[A-Z]{2}\d\d( ?[A-Z\d]{4}){3,7}( ?[A-Z\d]{1,3})?$"),
            (
                PersonalData::Phone,
                r"^(\+\d[\d ().-]{7,18}\d|\(\d{2,4}\) ?[\d .-]{6,12}|(1[ .-])?\d{3}[ .-]\d{3}[ .-]\d{4}|0\d{2,4}[ /-]\d{3,4}[ -]?\d{3,4}|0[1-9]\d{9})( ?(x|ext\.?) ?\d+)?$",
            ),
        ]
        .map(|(kind, form)| (kind, pattern(form)))
    });
    let text = text.trim();
    if is_ip_address(text) {
        return Some(PersonalData::IpAddress);
    }
    if text.contains('@') && has_email(text) {
        return Some(PersonalData::Email);
    }
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    if digits >= 13 && has_card(text) {
        return Some(PersonalData::PaymentCard);
    }
    FORMS.iter().find(|(_, form)| digits >= 6 && form.is_match(text)).map(|(kind, _)| *kind)
}

/// PostgreSQL writes an address with the length of its prefix.
fn is_ip_address(text: &str) -> bool {
    let address = match text.split_once('/') {
        Some((address, prefix)) if prefix.parse::<u8>().is_ok() => address,
        _ => text,
    };
    address.len() > 6 && address.parse::<IpAddr>().is_ok()
}

fn has_email(text: &str) -> bool {
    static EMAIL: LazyLock<Regex> = LazyLock::new(|| pattern(r"[^\s@/:]@[^\s@/]+\.([A-Za-z]{2,})"));
    let is_file =
        |ending: &str| FILE_ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known));
    EMAIL.captures_iter(text).any(|found| !is_file(&found[1]))
}

/// A whole value of digits, or digits in a text that are grouped as on a card.
fn has_card(text: &str) -> bool {
    static CARD: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^[\d -]+$|(?:^|\s)(?:\d{13,19}|\d{4}(?:[ -]\d{4}){3}|\d{4}[ -]\d{6}[ -]\d{5})\b")
    });
    CARD.find_iter(text).any(|found| {
        is_card(&found.as_str().chars().filter_map(|c| c.to_digit(10)).collect::<Vec<_>>())
    })
}

/// A card's length, first digit and Luhn check digit.
fn is_card(digits: &[u32]) -> bool {
    let weighed = digits.iter().rev().zip([1, 2].into_iter().cycle());
    let sum: u32 = weighed.map(|(digit, weight)| digit * weight / 10 + digit * weight % 10).sum();
    (13..=19).contains(&digits.len()) && (2..=6).contains(&digits[0]) && sum.is_multiple_of(10)
}

/// The share of a column's values that must have a kind's form. One long number in ten passes for a card.
pub(crate) fn share_needed(kind: PersonalData) -> f64 {
    if kind == PersonalData::PaymentCard { 0.6 } else { 0.2 }
}

/// Whether the words of a column's name explain the form of its values, as `app_version` does `1.4.2.17`.
pub(crate) fn is_look_alike(kind: PersonalData, words: &[String]) -> bool {
    kind != PersonalData::Email && words.iter().rev().take(2).any(|word| THINGS.has(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_that_are_personal_and_values_that_only_look_so() {
        use PersonalData::*;
        for (value, expected) in [
            ("write to ann@example.org today", Some(Email)),
            ("+44 20 7946 0958", Some(Phone)),
            ("(212) 555-0147", Some(Phone)),
            ("07700900120", Some(Phone)),
            ("4111 1111 1111 1111", Some(PaymentCard)),
            ("card 4111-1111-1111-1111 declined", Some(PaymentCard)),
            ("078-05-1120", Some(NationalId)),
            ("192.0.2.7/32", Some(IpAddress)),
            ("img/logo@2x.png", Option::None),
            ("4111111111111112", Option::None),
            ("0.4111111111111111", Option::None),
            ("2024-05-17 10:00:00", Option::None),
            ("1234567890", Option::None),
            ("SKU-000123", Option::None),
        ] {
            assert_eq!(by_value(value), expected, "{value}");
        }
    }
}
