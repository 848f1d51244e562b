//! Whether an entry has an address, under the settings of its source.

use tributary_model::{Address, Addressing, Described, Describes, Spelling, spelling};

use super::addressed::Addressed;

/// How well one of an entry's own addresses agrees with `wanted`, if any does.
pub(super) fn has_address(
    entry: &Addressed,
    settings: &Addressing,
    wanted: &Address,
) -> Option<Spelling> {
    let agrees = |own: &Address| match (own, wanted) {
        (Address::OnServer { system, server, .. }, Address::OnServer { server: meant, .. }) => {
            let names = has_names(own, wanted)?;
            settings.names_of(system, server).iter().any(|name| name.may_be(meant)).then_some(names)
        }
        (Address::Table(_), _) => None,
        _ => (own == wanted).then_some(Spelling::Same),
    };
    entry.addresses.iter().filter_map(agrees).max()
}

/// How well two addresses on servers agree in all but the server, if they do.
pub(super) fn has_names(own: &Address, wanted: &Address) -> Option<Spelling> {
    match (own, wanted) {
        (
            Address::OnServer { system, names, .. },
            Address::OnServer { system: meant, names: given, .. },
        ) if system == meant => {
            let given = borrowed(given);
            // A client of an Iceberg catalog knows its URL, and may not know its name.
            let in_catalog = names.get(1..).filter(|_| system == "iceberg" && given.len() > 1);
            spelling(system, &given, names).or_else(|| spelling(system, &given, in_catalog?))
        }
        _ => None,
    }
}

/// Where a source's `describes` says that the table with these names is.
pub(super) fn place_of<'a>(describes: &'a Describes, names: &[String]) -> Option<&'a Described> {
    match describes {
        Describes::All(place) => Some(place),
        Describes::ByName(places) => {
            let first = names.first()?;
            let in_any_case = || places.iter().find(|(name, _)| name.eq_ignore_ascii_case(first));
            places.get(first).or_else(|| in_any_case().map(|(_, place)| place))
        }
    }
}

/// How well the names of a `table:` address agree with those of a table in the source that
/// `describes` puts it in. `settings` are that source's.
pub(super) fn is_table_named(
    table: &Addressed,
    settings: &Addressing,
    describes: &Describes,
    names: &[String],
) -> Option<Spelling> {
    let place = place_of(describes, names)?;
    if !table.is_table || table.name.group.source().as_ref() != Some(&place.source) {
        return None;
    }
    let whole = borrowed(names);
    // The first of three or more names is a database, a catalog or a connection.
    let rest = &whole[usize::from(whole.len() > 2)..];
    let mut readings = Vec::new();
    if place.within.is_empty() {
        readings.extend([whole.clone(), rest.to_vec()]);
        // A name that gives another database is not taken to mean this one, unless the setting says so.
        let may_be_any_database = whole.len() == 2 || matches!(describes, Describes::ByName(_));
        let database = settings.database.as_deref().filter(|_| may_be_any_database);
        readings.extend(database.map(|database| [&[database], rest].concat()));
    } else {
        readings.push([&borrowed(&place.within), rest].concat());
    }
    let own = table.name.names();
    readings.iter().filter_map(|reading| spelling(&table.system, reading, &own)).max()
}

pub(super) fn borrowed(names: &[String]) -> Vec<&str> {
    names.iter().map(String::as_str).collect()
}
