//! Which of a column's sampled values may be shown.
//!
//! None may, unless the column is plainly safe: a set of codes or categories, a quantity, or the time
//! of an event. So personal data that no rule recognises stays hidden too.

use std::sync::LazyLock;

use tributary_model::PersonalData;

use super::{ColumnSample, Time};
use crate::Table;
use crate::sensitivity::{self, Secrecy};
use crate::table::{Class, Column};
use crate::words::{self, Vocabulary, is_digits};
use crate::writing::is_amount_word;

/// The most different values of a column that is named like a category, and of any other.
const CATEGORY_VALUES: u64 = 300;
const FEW_VALUES: u64 = 25;
/// Values repeat if the different ones are at most this share of them.
const MOST_VARIETY: f64 = 0.7;
/// A longer text is a sentence, and no category's name.
const LABEL_CHARACTERS: usize = 50;
const LABEL_WORDS: usize = 5;
/// A whole number from here on may be a phone number, an account or a national id.
const IDENTIFIER_SIZE: f64 = 1e7;
/// A whole number under this tells nothing of who a person is.
const SMALL_NUMBER: f64 = 1000.0;
const YEARS: std::ops::RangeInclusive<f64> = 1800.0..=2200.0;

/// What a column of categories is called.
static CATEGORIES: Vocabulary = LazyLock::new(|| {
    "status state type kind category subcategory class classification genre segment sector industry \
     tier level grade rating priority severity stage phase mode method channel medium platform \
     browser os format encoding protocol version environment currency ccy country nation \
     continent region province market territory language lang locale timezone tz colour color size \
     style material brand carrier department dept division role plan gender sex frequency interval \
     period season quarter month weekday unit uom direction condition outcome visibility"
        .into()
});
/// Those that are also known at the end of a name with no breaks, such as `orderstatus`.
const CATEGORY_ENDINGS: [&str; 9] =
    ["status", "type", "category", "segment", "priority", "method", "mode", "country", "currency"];
/// What a column of codes is called, and sometimes a column of something else.
static CODES: Vocabulary = LazyLock::new(|| {
    "code cd flag indicator action event operation result reason source provider gateway terms side"
        .into()
});
/// Those whose values name nobody, even if they are spelled as `Create` or `order.paid`.
static ACTS: Vocabulary = LazyLock::new(|| "action event operation".into());
/// Values that name nobody, in whatever column they are.
static COMMON_STATES: Vocabulary = LazyLock::new(|| {
    "y n t f m yes no true false on off none null na n/a unknown other default all active inactive enabled \
     disabled new open opened closed pending queued running started stopped paused done complete \
     completed finished ok success succeeded failure failed error warning info debug approved rejected \
     accepted declined denied cancelled canceled expired deleted archived draft published created \
     updated paid unpaid refunded shipped delivered returned sent received valid invalid low medium \
     high normal critical small large public private internal external male female daily weekly \
     monthly yearly web mobile app store online offline email phone api manual automatic"
        .into()
});
/// A longer code that mixes letters and digits may be a key.
const CODE_CHARACTERS: usize = 12;
/// Words at the end of a name that leave its meaning, as in `country_name` and `status_code`.
static SUFFIXES: Vocabulary = LazyLock::new(|| {
    "name label text desc description code cd abbr abbreviation iso id key slug value".into()
});
/// What a quantity, its unit or a time is called, beside the words for amounts.
static QUANTITIES: Vocabulary = LazyLock::new(|| {
    "sum avg average budget area volume height width depth capacity percent pct ratio cents \
     usd eur gbp ms millis minutes hours days kg km year at time timestamp ts epoch"
        .into()
});
/// What is private to a person, even as a code or a range.
static PRIVATE: Vocabulary = LazyLock::new(|| {
    "salary wage pay payroll payslip paycheck income bonus compensation earning birth bday born dob \
     death died deceased zip zipcode postal postcode lat latitude lon lng longitude gps password pin \
     otp totp mfa passcode icd cvv cvc"
        .into()
});
/// What says where someone is, in the name of a table such as `user_locations`.
static WHEREABOUTS: Vocabulary =
    LazyLock::new(|| "location position coordinate address checkin track".into());
/// What is private to a person even as a category, as in `hiv_status`.
static INTIMATE: Vocabulary = LazyLock::new(|| {
    "hiv aids diagnosis disease illness disorder disability pregnancy pregnant addiction medical \
     medication cancer symptom allergy religion religious faith ethnicity ethnic caste sexual \
     political criminal conviction immigration"
        .into()
});
/// What is so only in a table of people. Elsewhere a `health_status` may be a server's.
static INTIMATE_OF_PEOPLE: Vocabulary = LazyLock::new(|| {
    "health condition blood treatment smoker smoking race racial belief orientation visa asylum"
        .into()
});
/// The kinds of code that are private, or give access to something.
static PRIVATE_CODES: Vocabulary = LazyLock::new(|| {
    "access auth security secret verification confirmation activation recovery backup reset login \
     unlock invite invitation coupon voucher gift card license post sort routing fiscal race"
        .into()
});
/// What a column of people is called. Their initials would pass for codes.
static ROLES: Vocabulary = LazyLock::new(|| {
    "by who initial name user login author owner assignee reviewer approver agent rep operator"
        .into()
});
/// What the date of an event is called, beside past tenses such as `created`.
static EVENTS: Vocabulary = LazyLock::new(|| {
    "at since until from to start end due create creation update last first hire signup registration \
     order invoice payment"
        .into()
});

/// How much of a column's values a profile shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Disclosure {
    Nothing,
    /// The least and the greatest and, of numbers, the mean and the quartiles.
    Range,
    /// The range, and the commonest values.
    Values,
}

impl Disclosure {
    /// The most that a column may show, given the secrecy of what it is made from.
    fn under(secrecy: Option<Secrecy>) -> Self {
        match secrecy {
            None => Self::Values,
            Some(Secrecy::RangeOnly) => Self::Range,
            Some(_) => Self::Nothing,
        }
    }
}

impl Table {
    /// Drops the sampled values that are not plainly safe to show, before anything is written or
    /// stored. For a table it is called before its views [inherit](Self::inherit) from it, and for
    /// a view after that.
    pub fn withhold_unsafe_values(&mut self) {
        let hides_all = self.hides_all_values();
        let table = Subject::of(self);
        for (at, column) in self.columns.iter_mut().enumerate() {
            let Some(sample) = &column.sample else {
                // A view must not show what no sample of its table was judged by.
                column.hidden = Some(Secrecy::Hidden);
                continue;
            };
            let is_key = self.primary_key.contains(&at);
            let allowed = match column.ruled {
                _ if hides_all || column.personal().is_some() => Disclosure::Nothing,
                Some(PersonalData::None) => Disclosure::Values,
                _ => {
                    let own = Judged { column, sample, is_key, table }.disclosure();
                    own.min(Disclosure::under(column.hidden))
                }
            };
            let Some(sample) = &mut column.sample else { continue };
            if allowed != Disclosure::Values {
                sample.top.clear();
            }
            if allowed == Disclosure::Nothing {
                (sample.numbers, sample.times) = (None, None);
            }
            // A phrase that only one of many rows has is no category, and may name someone.
            let repeats = sample.top.first().is_some_and(|(_, count)| *count > 1);
            if repeats && column.ruled.is_none() {
                sample.top.retain(|(value, count)| *count > 1 || !value.trim().contains(' '));
            }
            // Judged by what is left, as a stored sample has lost the values that hid it.
            column.hidden = match (&sample.top[..], &sample.numbers, &sample.times) {
                ([], None, None) => Some(Secrecy::Hidden),
                ([], ..) => Some(Secrecy::RangeOnly),
                _ => None,
            };
        }
    }
}

/// What a table's rows are about. A column's name often says little without it, as in `salaries.amount`.
#[derive(Clone, Copy)]
struct Subject {
    is_of_people: bool,
    /// Whether its numbers and codes are private.
    is_private: bool,
    /// Whether its categories are private too.
    is_intimate: bool,
}

impl Subject {
    fn of(table: &Table) -> Self {
        let words = words::split(table.leaf());
        let names_people = words.chunks(1).any(sensitivity::is_of_people);
        let locates_people = names_people && has_any(&words, &WHEREABOUTS);
        let is_intimate = is_intimate(&words, names_people);
        Self {
            is_of_people: table.is_of_people(),
            is_private: is_intimate || locates_people || is_private(&words),
            is_intimate,
        }
    }
}

fn has_any(words: &[String], vocabulary: &Vocabulary) -> bool {
    words.iter().any(|word| vocabulary.has(word))
}

fn is_private(words: &[String]) -> bool {
    has_any(words, &PRIVATE) || has_any(words, &CODES) && has_any(words, &PRIVATE_CODES)
}

fn is_intimate(words: &[String], is_of_people: bool) -> bool {
    has_any(words, &INTIMATE) || is_of_people && has_any(words, &INTIMATE_OF_PEOPLE)
}

/// A column that nobody has marked, and that does not look personal.
struct Judged<'a> {
    column: &'a Column,
    sample: &'a ColumnSample,
    is_key: bool,
    table: Subject,
}

impl Judged<'_> {
    fn disclosure(&self) -> Disclosure {
        if is_intimate(&self.column.words, self.table.is_of_people) {
            return Disclosure::Nothing;
        }
        // The schema already lists an enumerated type's values.
        if self.column.annotations.contains_key("enumValues") && !self.table.is_intimate {
            return Disclosure::Values;
        }
        let has_safe_range = match self.column.class {
            Class::Moment => self.is_time_of_event(),
            _ => self.is_quantity(),
        };
        let has_safe_values = match self.column.class {
            _ if self.table.is_intimate => false,
            // SQLite lets any text into a boolean column.
            Class::Boolean => self.values().all(|value| ["true", "false"].contains(&value)),
            Class::Moment | Class::Uuid | Class::Bytes | Class::Compound => false,
            _ if self.sample.numbers.is_some() => {
                let are_numbers = self.values().all(|value| value.trim().parse::<f64>().is_ok());
                (has_safe_range || self.is_numbered_code())
                    && are_numbers
                    && self.has_few_repeated_values()
                    && !self.is_id()
            }
            _ => self.is_category() || self.is_code(),
        };
        match (has_safe_values, has_safe_range) {
            (true, _) => Disclosure::Values,
            (false, true) => Disclosure::Range,
            (false, false) => Disclosure::Nothing,
        }
    }

    /// The values that would be shown.
    fn values(&self) -> impl Iterator<Item = &str> {
        self.sample.top.iter().map(|(value, _)| value.as_str())
    }

    fn has_at_most(&self, values: u64) -> bool {
        self.sample.distinct.is_some_and(|distinct| distinct <= values)
    }

    fn repeats(&self) -> bool {
        self.sample.variety().is_some_and(|variety| variety <= MOST_VARIETY)
    }

    fn has_few_repeated_values(&self) -> bool {
        self.has_at_most(FEW_VALUES) && self.repeats()
    }

    fn has_word(&self, vocabulary: &Vocabulary) -> bool {
        has_any(&self.column.words, vocabulary)
    }

    /// Whether its name, or its table's, makes a number or a code private. A person's rate is pay.
    fn is_private(&self) -> bool {
        let is_pay = self.table.is_of_people && self.nouns().any(|noun| noun == "rate");
        is_private(&self.column.words) || is_pay || self.table.is_private && !self.is_id()
    }

    /// The words that may say what the column holds: `status` of `order_status`, `country` and `name`
    /// of `country_name`, and `head` of `head_of_state`.
    fn nouns(&self) -> impl Iterator<Item = &str> {
        let before_of = self.column.words.split(|word| word == "of").next().unwrap_or_default();
        let words = before_of.iter().rev().filter(|word| !is_digits(word));
        let suffixes = words.clone().take_while(|word| SUFFIXES.has(word)).count();
        words.take(suffixes + 1).map(String::as_str)
    }

    fn has_category_name(&self) -> bool {
        self.nouns().any(|noun| {
            let stem = noun.strip_suffix("code").unwrap_or(noun);
            CATEGORIES.has(noun) || CATEGORY_ENDINGS.iter().any(|ending| stem.ends_with(ending))
        })
    }

    /// Numbers such as a `status_code` or an `error_code`. A plain `code` may be anything.
    fn is_numbered_code(&self) -> bool {
        let is_named = self.has_category_name() || self.nouns().any(|noun| noun == "error");
        let largest = self.sample.numbers.as_ref().and_then(|numbers| numbers.max);
        is_named && !self.is_private() && largest.is_some_and(|largest| largest < IDENTIFIER_SIZE)
    }

    fn is_category(&self) -> bool {
        let longest = self.sample.lengths.as_ref().and_then(|lengths| lengths.max);
        self.has_category_name()
            && (self.has_at_most(FEW_VALUES) || self.has_at_most(CATEGORY_VALUES) && self.repeats())
            && longest.is_none_or(|longest| longest <= LABEL_CHARACTERS as f64)
            && self.values().all(is_label)
    }

    /// A few values that are safe by their form, in a column whose name says little or nothing.
    fn is_code(&self) -> bool {
        if !self.has_few_repeated_values() || self.is_private() {
            return false;
        }
        let has_code_name = self.nouns().any(|noun| CODES.has(noun));
        // The `name` of `event_name` is no person's.
        let is_role = |word: &String| ROLES.has(word) && !(has_code_name && word == "name");
        let is_of_things = !self.column.words.iter().any(is_role);
        let is_named = is_of_things && has_code_name;
        let may_have_letter_codes = is_of_things && !self.table.is_of_people;
        let is_of_acts = self.nouns().any(|noun| ACTS.has(noun));
        self.values().map(str::trim).all(|value| {
            let is_letter_code =
                may_have_letter_codes && value.len() <= 2 && !has_lower_after_upper(value);
            let is_token = is_label(value)
                && !value.contains(' ')
                && (is_of_acts || !value.contains('.') && !has_lower_after_upper(value))
                && (value.len() <= CODE_CHARACTERS || !value.contains(char::is_numeric));
            value.is_empty()
                || COMMON_STATES.has(&value.to_lowercase())
                || is_letter_code
                || is_named && is_token
        })
    }

    fn is_id(&self) -> bool {
        let last = self.column.words.last().map_or("", String::as_str);
        self.is_key || last.ends_with("id") && last != "paid" || last.ends_with("key")
    }

    fn is_quantity(&self) -> bool {
        let range = self.sample.numbers.as_ref().and_then(|numbers| numbers.min.zip(numbers.max));
        let Some((min, max)) = range.filter(|_| !self.is_private()) else { return false };
        let largest = min.abs().max(max.abs());
        let is_whole = min.fract() == 0.0 && max.fract() == 0.0;
        // As postal codes and PINs have.
        let has_fixed_width = is_whole
            && min >= SMALL_NUMBER
            && min.log10().floor() == max.log10().floor()
            && !(YEARS.contains(&min) && YEARS.contains(&max));
        if self.nouns().take(1).any(|noun| is_amount_word(noun) || QUANTITIES.has(noun)) {
            true
        } else if is_whole && largest >= IDENTIFIER_SIZE {
            false
        } else if self.is_id() {
            true
        } else if self.nouns().take(1).any(|noun| noun == "code") {
            // The range of many long codes would give two of them away.
            is_whole && largest < SMALL_NUMBER
        } else if self.table.is_of_people {
            is_whole && largest < SMALL_NUMBER
        } else {
            !has_fixed_width
        }
    }

    /// In a table of people, a date that is not plainly an event's may be one of birth.
    fn is_time_of_event(&self) -> bool {
        // Midnight in any zone is on a quarter of an hour.
        let has_time_of_day = |Time(time): &Time| time.minute() % 15 != 0 || time.second() != 0;
        let is_named =
            self.has_word(&EVENTS) || self.column.words.iter().any(|word| word.ends_with("ed"));
        !is_private(&self.column.words)
            && (!self.table.is_of_people
                || is_named
                || self.sample.times.iter().flatten().any(has_time_of_day))
    }
}

/// A few words, with no long number and no address in them.
fn is_label(value: &str) -> bool {
    value.chars().count() <= LABEL_CHARACTERS
        && value.split_whitespace().count() <= LABEL_WORDS
        && value.split(|c: char| !c.is_numeric()).all(|digits| digits.len() <= 4)
        && !value.contains('@')
}

/// Whether it is capitalized as names are: `Al`, and not `AL` or `al`.
fn has_lower_after_upper(value: &str) -> bool {
    value.starts_with(char::is_uppercase) && value.contains(char::is_lowercase)
}
