//! Telling that a column holds personal data, and saying why.

mod computed;
mod copies;
mod likeness;
mod marks;
mod names;
mod values;

use tributary_model::{PersonalData, Sensitivity};

pub(crate) use computed::Inputs;
pub use copies::MarkedTables;
pub use marks::Outputs;
pub(crate) use marks::Secrecy;
pub(crate) use names::{by_name, by_type, is_of_people};
pub(crate) use values::{by_value, is_look_alike, share_needed};

pub(crate) fn plural(kind: PersonalData) -> &'static str {
    match kind {
        PersonalData::Email => "e-mail addresses",
        PersonalData::Phone => "phone numbers",
        PersonalData::PaymentCard => "payment card details",
        PersonalData::NationalId => "national ids",
        PersonalData::BankAccount => "bank account numbers",
        PersonalData::PersonName => "people's names",
        PersonalData::PostalAddress => "postal addresses",
        PersonalData::BirthDate => "dates of birth",
        PersonalData::IpAddress => "IP addresses",
        PersonalData::Credential => "credentials",
        PersonalData::Other | PersonalData::None => "personal data",
    }
}

pub(crate) fn named(kind: PersonalData) -> Sensitivity {
    Sensitivity { kind, reason: format!("Its name suggests {}.", plural(kind)) }
}

pub(crate) fn inherited(kind: PersonalData) -> Sensitivity {
    Sensitivity { kind, reason: format!("The view makes it from a column of {}.", plural(kind)) }
}

pub(crate) fn computed(kind: PersonalData) -> Sensitivity {
    let reason = format!("The database computes it from a column of {}.", plural(kind));
    Sensitivity { kind, reason }
}

pub(crate) fn seen(kind: PersonalData) -> Sensitivity {
    Sensitivity { kind, reason: format!("Sampled values look like {}.", plural(kind)) }
}

pub(crate) fn typed(kind: PersonalData) -> Sensitivity {
    Sensitivity { kind, reason: format!("Its type is made for {}.", plural(kind)) }
}

pub(crate) fn referring(kind: PersonalData) -> Sensitivity {
    Sensitivity { kind, reason: format!("It refers to a column of {}.", plural(kind)) }
}
