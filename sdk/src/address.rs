//! Addresses: the names by which other systems know an entry.

use crate::credentials::without_login;
use crate::id::dotted;

/// A name by which other systems know an entry. An entry may [have](crate::Entry::address) one, and a
/// [`Link`](crate::Link) may lead to one, in any source.
///
/// Give names as their system stores them, without SQL's quotes. The host takes care of default ports,
/// the spellings of a scheme, and each system's rules of case.
///
/// ```
/// use tributary_sdk::Address;
///
/// let orders = Address::on_server("postgresql", "db.internal", Some(5432), &["shop", "public", "orders"]);
/// assert_eq!(orders.as_str(), "postgresql://db.internal:5432/shop.public.orders");
/// ```
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address(String);

impl Address {
    /// A table on a server. `names` are its database, its schema if the system has those, and its own
    /// name. For SQLite, `host` is the file's name.
    pub fn on_server(system: &str, host: &str, port: Option<u16>, names: &[&str]) -> Self {
        let is_bare_ipv6 = host.parse::<std::net::Ipv6Addr>().is_ok();
        let host = if is_bare_ipv6 { format!("[{host}]") } else { host.to_owned() };
        let port = port.map(|port| format!(":{port}")).unwrap_or_default();
        Self(format!("{system}://{host}{port}/{}", dotted(names)))
    }

    /// A [fully qualified name](crate::fully_qualified_name), such as `bigquery:project.dataset.table`.
    pub fn fully_qualified(prefix: &str, segments: &[&str]) -> Self {
        Self(crate::fully_qualified_name(prefix, segments))
    }

    /// Where a table's files are, such as `s3://bucket/orders`. A login in it is left out, and a path
    /// with no scheme is a local one.
    pub fn location(location: &str) -> Self {
        if location.starts_with('/') {
            Self(format!("file://{location}"))
        } else {
            Self(without_login(location))
        }
    }

    /// An Iceberg table's UUID, or `None` if the text is not a UUID.
    pub fn uuid(uuid: &str) -> Option<Self> {
        let has_groups = uuid.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
        let is_hexadecimal = uuid.chars().all(|c| c == '-' || c.is_ascii_hexdigit());
        (has_groups && is_hexadecimal).then(|| Self(format!("uuid:{uuid}")))
    }

    /// A table's name in SQL, for a tool that does not know the server. `names` are its database or
    /// connection if that is known, its schema, and its own name. It is looked up only in the source
    /// that the `describes` key names.
    pub fn table(names: &[&str]) -> Self {
        Self(format!("table:{}", dotted(names)))
    }

    /// An address that is text already. The host refuses an entry with a malformed one.
    pub fn encoded(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    /// The text that the host is given.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_is_written_as_the_host_reads_it() {
        let uuid = "9c12d441-03fe-4693-9a96-a0705ddf69c1";
        for (address, text) in [
            (Address::on_server("mysql", "db", None, &["shop", "a.b"]), "mysql://db/shop.`a.b`"),
            (Address::on_server("hive", "::1", Some(9083), &["d", "t"]), "hive://[::1]:9083/d.t"),
            (Address::on_server("hive", "[::1]", None, &["d", "t"]), "hive://[::1]/d.t"),
            (Address::fully_qualified("bigquery", &["p", "d", "t"]), "bigquery:p.d.t"),
            (Address::location("s3a://id:secret@bucket/t"), "s3a://bucket/t"),
            (Address::location("/data/t"), "file:///data/t"),
            (Address::uuid(uuid).unwrap(), &format!("uuid:{uuid}")),
            (Address::table(&["My connection", "s", "t`"]), "table:`My connection`.s.`t```"),
        ] {
            assert_eq!(address.as_str(), text);
        }
        for text in ["", "17", &uuid.replace('9', "z"), &uuid[1..]] {
            assert_eq!(Address::uuid(text), None, "{text}");
        }
    }
}
