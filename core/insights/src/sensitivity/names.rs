//! Telling personal data by a column's name and type.

use std::sync::LazyLock;

use tributary_model::PersonalData;

use crate::table::Class;
use crate::words::{Vocabulary, is_digits, same};

/// What a name ends in, with its words run together.
const NAMES: [(PersonalData, &str); 10] = [
    (PersonalData::Email, "email emailaddress emailaddr mail mailaddress"),
    (
        PersonalData::Phone,
        "phone telephone tel fax mobile cellphone homephone workphone mobilephone msisdn telefon \
         telefono telefone",
    ),
    (
        PersonalData::PaymentCard,
        "creditcard debitcard cardnumber cardno cardnum ccnumber ccnum pan cvv cvc",
    ),
    (
        PersonalData::NationalId,
        "ssn socialsecurity socialinsurance nationalid nationalidentification nationalidentity \
         nationalinsurance nino passport taxid taxidentification taxidentifier taxnumber taxpayerid \
         taxpayeridentification taxpayernumber governmentid identitynumber driverlicense \
         driverslicense drivinglicence aadhaar cpf",
    ),
    (PersonalData::BankAccount, "iban bankaccount"),
    (
        PersonalData::PersonName,
        "firstname lastname middlename surname givenname familyname maidenname forename fname \
         lname realname birthname contactname cardholder accountholder holdername username loginname \
         nickname",
    ),
    (PersonalData::IpAddress, "ip ipaddress ipaddr remoteaddr remoteaddress"),
    (PersonalData::PostalAddress, "address addressline street streetaddress streetname"),
    (
        PersonalData::BirthDate,
        "dob birthdate birthday dateofbirth birthdatetime birthtime bornon \
         dayofbirth monthofbirth yearofbirth birthyear",
    ),
    (
        PersonalData::Credential,
        "password passwd pwd passphrase passcode passwordhash passworddigest passwordsalt pwhash \
         pwdhash passhash passcrypt passsalt userpass secret token apikey privatekey secretkey \
         accesskey secretanswer securityanswer",
    ),
];

/// The types of IP addresses, in PostgreSQL, MariaDB and Trino.
const ADDRESS_TYPES: [&str; 4] = ["inet", "inet4", "inet6", "ipaddress"];

/// Words that may follow such a name and leave its meaning.
static TRAILING: Vocabulary = LazyLock::new(|| {
    "number num no nbr nr hash hashed crypt digest salt raw plain encrypted enc normalized primary \
     secondary home work text value line"
        .into()
});
static PEOPLE: Vocabulary = LazyLock::new(|| {
    "customer user employee person staff member patient student contact client driver author \
     applicant candidate guest passenger teacher subscriber recipient beneficiary payee holder \
     cardholder owner manager spouse"
        .into()
});
/// Whom a thing goes to or comes from, as in `ship_to_name`.
const ADDRESSEES: [&str; 7] = ["ship", "shipto", "shipping", "bill", "billto", "billing", "sender"];
/// What places a person, and is harmless of a shop or a city.
const WHEREABOUTS: [&str; 9] =
    ["zip", "zipcode", "postcode", "postalcode", "lat", "latitude", "lng", "lon", "longitude"];
/// Which of a person's names it is, as in `customer_full_name`.
const NAME_KINDS: [&str; 4] = ["full", "display", "legal", "preferred"];

/// The personal data that a column's type is made for, or an array's of that type.
pub(crate) fn by_type(base_type: &str) -> Option<PersonalData> {
    ADDRESS_TYPES.contains(&base_type.trim_end_matches("[]")).then_some(PersonalData::IpAddress)
}

/// The personal data that the words of a column's name suggest, in a table with these words.
pub(crate) fn by_name(table: &[String], words: &[String], class: Class) -> Option<PersonalData> {
    let is_flag = words.len() > 1 && ["is", "has"].contains(&words[0].as_str());
    // `tax_id` in `taxes` numbers the table's own rows.
    let is_own_id = class == Class::Integer
        && words.split_last().is_some_and(|(last, stem)| last == "id" && same(stem, table))
        && !is_of_people(table);
    if class == Class::Boolean || is_flag || is_own_id {
        return None;
    }
    let is_trailing = |word: &&String| is_digits(word) || TRAILING.has(word);
    let trailing = words.iter().rev().take_while(is_trailing).count();
    let phrases = (words.len() - trailing..=words.len())
        .flat_map(|end| (end.saturating_sub(3)..end).map(move |start| words[start..end].concat()));
    let phrases: Vec<String> = phrases.collect();
    let is_listed = |name: &str| {
        phrases.iter().any(|phrase| {
            phrase == name
                || phrase.strip_suffix('s') == Some(name)
                || phrase.strip_suffix("number") == Some(name)
        })
    };
    let listed =
        NAMES.iter().find(|(_, names)| names.split(' ').any(is_listed)).map(|(kind, _)| *kind);
    let is_someones = is_of_people(table)
        || words
            .first()
            .is_some_and(|whose| ADDRESSEES.contains(&whose.as_str()) || PEOPLE.has(whose));
    if is_someones && WHEREABOUTS.into_iter().any(is_listed) {
        return Some(PersonalData::PostalAddress);
    }
    let kind =
        listed.or_else(|| names_a_person(table, words).then_some(PersonalData::PersonName))?;
    // A number called `address` or `token` is an id or a count.
    let may_be_number = matches!(
        kind,
        PersonalData::Phone
            | PersonalData::PaymentCard
            | PersonalData::NationalId
            | PersonalData::BankAccount
    );
    match class {
        Class::Moment => kind == PersonalData::BirthDate,
        Class::Integer | Class::Decimal => may_be_number || kind == PersonalData::BirthDate,
        Class::Uuid => kind == PersonalData::Credential,
        _ => true,
    }
    .then_some(kind)
}

/// Whether the words of a table's name say that its rows are people.
pub(crate) fn is_of_people(table: &[String]) -> bool {
    table.last().is_some_and(|word| PEOPLE.has(word))
}

/// `customer_name` anywhere, or `name` in a table of people.
fn names_a_person(table: &[String], words: &[String]) -> bool {
    match words {
        [only] if ["name", "fullname", "login"].contains(&only.as_str()) => is_of_people(table),
        [only] => ["recipient", "patient", "beneficiary", "payee"].contains(&only.as_str()),
        [whose @ .., last] if last == "name" && ADDRESSEES.contains(&whose.concat().as_str()) => {
            true
        }
        [whose @ .., kind, last] if last == "name" && NAME_KINDS.contains(&kind.as_str()) => {
            is_of_people(table) || whose.iter().any(|word| PEOPLE.has(word))
        }
        [.., whose, last] if last == "name" => PEOPLE.has(whose),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::words::split;

    #[test]
    fn names_that_are_personal_and_names_that_only_sound_so() {
        use PersonalData::*;
        for (table, column, class, expected) in [
            ("t", "ContactEMail", Class::Text, Some(Email)),
            ("t", "phone_number_2", Class::Integer, Some(Phone)),
            ("t", "NationalIDNumber", Class::Text, Some(NationalId)),
            ("t", "last_ip_address", Class::Text, Some(IpAddress)),
            ("t", "addressLine1", Class::Text, Some(PostalAddress)),
            ("customers", "name", Class::Text, Some(PersonName)),
            ("users", "display_name", Class::Text, Some(PersonName)),
            ("orders", "ship_to_name", Class::Text, Some(PersonName)),
            ("cards", "account_holder", Class::Text, Some(PersonName)),
            ("customers", "lat", Class::Decimal, Some(PostalAddress)),
            ("invoices", "BillingPostalCode", Class::Text, Some(PostalAddress)),
            ("products", "name", Class::Text, Option::None),
            ("products", "display_name", Class::Text, Option::None),
            ("t", "email_verified_at", Class::Moment, Option::None),
            ("t", "has_email", Class::Integer, Option::None),
            ("t", "address_id", Class::Integer, Option::None),
            ("t", "tax_id", Class::Uuid, Option::None),
            ("taxes", "tax_id", Class::Integer, Option::None),
            ("t", "zip", Class::Text, Option::None),
        ] {
            assert_eq!(by_name(&split(table), &split(column), class), expected, "{column}");
        }
    }
}
