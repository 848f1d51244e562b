//! Addresses: the names by which other systems know an entry, in one spelling each.

mod aspects;
mod server;
mod settings;
mod systems;

use std::fmt;
use std::str::FromStr;

pub(crate) use aspects::normalized_addresses;
pub use aspects::{AddressLink, Relation, listed_addresses, storage_location};
use serde::{Deserialize, Serialize, Serializer};
pub use server::Server;
pub use settings::{Addressing, Described, Describes};
pub(crate) use systems::has_containers;
pub use systems::{Spelling, default_port, spelling};

use crate::invalid::clip;
use crate::{Invalid, dotted, limits};

/// A name by which another system knows an entry. Parsing it normalizes it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(try_from = "String")]
pub enum Address {
    /// `uuid:…`, such as an Iceberg table's.
    Uuid(String),
    /// `table:shop.public.orders`: a table's SQL name, from a tool that does not know its server.
    Table(Vec<String>),
    /// `postgresql://db:5432/shop.public.orders`, or a fully qualified name in Dataplex's form.
    OnServer {
        /// The kind of system.
        system: String,
        /// The server. It has no port if the address does not say which.
        server: Server,
        /// The names down to the entry.
        names: Vec<String>,
    },
    /// `s3://lake/sales/orders`: where a table's files are.
    Location(String),
}

impl Address {
    /// Whether a link's target is meant as an address. An id has no `:` before its first `/`.
    pub fn is_meant_by(text: &str) -> bool {
        text.split('/').next().is_some_and(|start| start.contains(':'))
    }

    /// Parses an address that is to be stored, which its normal spelling must give back.
    pub(crate) fn checked(text: &str) -> Result<Self, Invalid> {
        let address: Self = text.parse()?;
        if address.to_string().parse::<Self>().ok().as_ref() != Some(&address) {
            return Err(Invalid::new(format!("the address `{address}` has a malformed name")));
        }
        Ok(address)
    }

    /// Whether the two are the same, but for a port that only one of them names.
    pub fn may_be(&self, other: &Self) -> bool {
        match (self, other) {
            (
                Self::OnServer { system, server, names },
                Self::OnServer { system: its_system, server: its_server, names: its_names },
            ) => system == its_system && names == its_names && server.may_be(its_server),
            _ => self == other,
        }
    }

    /// Its spelling as one of Dataplex's fully qualified names.
    pub fn fully_qualified_name(&self) -> String {
        match self {
            Self::OnServer { system, server, names } => {
                let server = server.to_string();
                format!("{system}:{}", dotted::join([&server].into_iter().chain(names)))
            }
            Self::Location(url) => {
                let (scheme, rest) = url.split_once("://").unwrap_or_default();
                match rest.split_once('/') {
                    Some((host, path)) if !host.is_empty() && !path.is_empty() => {
                        let scheme = if scheme == "gs" { "gcs" } else { scheme };
                        format!("{scheme}:{}", dotted::join([host, path]))
                    }
                    _ => url.clone(),
                }
            }
            Self::Uuid(_) | Self::Table(_) => self.to_string(),
        }
    }

    /// A number that is the same for all addresses that may match each other. Stores index it.
    pub fn digest(&self) -> i64 {
        match self {
            Self::Uuid(text) | Self::Location(text) => Self::digest_of_names(&[text]),
            Self::OnServer { server, names, .. } if names.is_empty() => {
                Self::digest_of_names(&[server.host()])
            }
            Self::Table(names) | Self::OnServer { names, .. } => Self::digest_of_names(names),
        }
    }

    /// The [`Self::digest`] of the addresses that end in these names.
    pub fn digest_of_names(names: &[impl AsRef<str>]) -> i64 {
        let mut text = String::new();
        for name in &names[names.len().saturating_sub(2)..] {
            text.extend([&name.as_ref().to_lowercase(), "\0"]);
        }
        xxhash_rust::xxh3::xxh3_64(text.as_bytes()).cast_signed()
    }

    /// What follows `scheme://`, without any login.
    fn of_url(scheme: &str, rest: &str) -> Result<Self, Invalid> {
        let (host, path) = rest.split_once('/').unwrap_or((rest, ""));
        if let Some(storage) = systems::storage_scheme(scheme) {
            return Self::location(storage, host, path);
        }
        let system = systems::system_name(scheme);
        let server = host.parse::<Server>()?.or_port(default_port(&system));
        let names = match path.trim_end_matches('/') {
            "" => Vec::new(),
            names => dotted::split(names)?,
        };
        Ok(Self::OnServer { system, server, names })
    }

    /// What follows `prefix:`.
    fn of_prefixed(prefix: &str, rest: &str) -> Result<Self, Invalid> {
        match (prefix, systems::storage_scheme(prefix)) {
            ("uuid", _) => {
                let digits = rest.replace('-', "");
                if digits.len() != 32 || !digits.chars().all(|c| c.is_ascii_hexdigit()) {
                    return Err(Invalid::new("a UUID has 32 hexadecimal digits"));
                }
                Ok(Self::Uuid(hyphenated(&digits.to_ascii_lowercase())))
            }
            ("table", _) => dotted::split(rest).map(Self::Table),
            (_, Some(storage)) if rest.starts_with('/') => Self::location(storage, "", rest),
            (_, Some(storage)) => {
                let names = dotted::split(rest)?;
                Self::location(storage, &names[0], &names[1..].join("."))
            }
            (_, None) => {
                let mut names = dotted::split(rest)?;
                let first = names.remove(0);
                // Not every system has a host there: some have a project, or a kind and a project.
                let server = first.parse().unwrap_or_else(|_| Server::new(&first, None));
                Ok(Self::OnServer { system: systems::system_name(prefix), server, names })
            }
        }
    }

    fn location(scheme: &str, host: &str, path: &str) -> Result<Self, Invalid> {
        let host = host.to_lowercase();
        let usual_port = default_port(scheme).map(|port| format!(":{port}"));
        let host = usual_port.and_then(|port| host.strip_suffix(&port)).unwrap_or(&host);
        let steps: Vec<&str> = path.split('/').filter(|step| !step.is_empty()).collect();
        if host.is_empty() && steps.is_empty() {
            return Err(Invalid::new("it has no bucket, host or path"));
        }
        Ok(Self::Location(format!("{scheme}://{host}/{}", steps.join("/"))))
    }
}

fn hyphenated(digits: &str) -> String {
    [0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &digits[part]).join("-")
}

/// What follows `scheme://`, less the login. Azure has a container's name in that place.
fn without_login<'a>(scheme: &str, rest: &'a str) -> &'a str {
    let authority = rest.split('/').next().unwrap_or_default();
    match authority.rsplit_once('@') {
        Some((login, _)) if login.contains(':') || !systems::has_containers(scheme) => {
            &rest[login.len() + 1..]
        }
        _ => rest,
    }
}

impl FromStr for Address {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        limits::characters("an address", text, limits::NAME_CHARACTERS)?;
        let mut text = text.to_owned();
        limits::replace_nul(&mut text);
        let is_in_scheme = |c: char| c.is_ascii_alphanumeric() || "_-+".contains(c);
        let parts = text.split_once(':');
        let parts =
            parts.filter(|(scheme, _)| !scheme.is_empty() && scheme.chars().all(is_in_scheme));
        let parsed = parts.map(|(scheme, rest)| {
            let scheme = scheme.to_ascii_lowercase();
            match rest.strip_prefix("//") {
                Some(rest) => Self::of_url(&scheme, without_login(&scheme, rest)),
                None => Self::of_prefixed(&scheme, rest),
            }
        });
        match parsed {
            Some(Ok(address)) => Ok(address),
            // A password with a slash in it is not known for a login, so nothing is quoted.
            _ if text.contains('@') => Err(Invalid::new("an address with a login is malformed")),
            Some(Err(why)) => Err(why.within(format_args!("the address `{}`", clip(&text)))),
            None => Err(Invalid::new(format!(
                "`{}` is not an address such as postgresql://HOST:PORT/DATABASE.SCHEMA.TABLE or s3://BUCKET/PATH",
                clip(&text)
            ))),
        }
    }
}

impl TryFrom<String> for Address {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        text.parse()
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Uuid(id) => write!(f, "uuid:{id}"),
            Self::Table(names) => write!(f, "table:{}", dotted::join(names)),
            Self::OnServer { system, server, names } if server.port().is_some() => {
                write!(f, "{system}://{server}/{}", dotted::join(names))
            }
            Self::OnServer { system, server, names } => {
                let all = [server.host()].into_iter().chain(names.iter().map(String::as_str));
                write!(f, "{system}:{}", dotted::join(all))
            }
            Self::Location(url) => f.write_str(url),
        }
    }
}

impl Serialize for Address {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_address_has_one_spelling() {
        let cases = "
            postgres://DB.Internal/shop.public.Orders      postgresql://db.internal:5432/shop.public.Orders
            postgresql+psycopg2://me:s3cret@db:6/a.b.c/    postgresql://db:6/a.b.c
            postgresql:`db.internal:5433`.shop.public.t    postgresql://db.internal:5433/shop.public.t
            postgresql:`DB.internal.`.shop.`a.b`           postgresql:`db.internal`.shop.`a.b`
            mariadb://[::1]/shop.orders                    mysql://[::1]:3306/shop.orders
            mysql:`::1`.shop.orders                        mysql:::1.shop.orders
            hive_metastore:h.sales.orders                  hive:h.sales.orders
            sqlite://shop.db/main.orders                   sqlite:`shop.db`.main.orders
            pubsub:topic:acme.orders                       pubsub:topic:acme.orders
            s3a://key:secret@Lake//Sales/orders/           s3://lake/Sales/orders
            s3:lake.`sales/a.b`                            s3://lake/sales/a.b
            gcs://lake/t                                   gs://lake/t
            hdfs://nn:8020/w/t                             hdfs://nn/w/t
            abfss://box@acme.dfs.core.windows.net/t        abfs://box@acme.dfs.core.windows.net/t
            file:/w/t                                      file:///w/t
            uuid:0123456789ABCDEF0123456789abcdef          uuid:01234567-89ab-cdef-0123-456789abcdef
            table:`a.b`.Public.t                           table:`a.b`.Public.t";
        for case in cases.trim().lines() {
            let (given, spelled) = case.trim().split_once(' ').unwrap();
            let address: Address = given.parse().unwrap();
            assert_eq!(address.to_string(), spelled.trim());
            assert_eq!(address.to_string().parse::<Address>().unwrap(), address);
            assert_eq!(address.fully_qualified_name().parse::<Address>().unwrap(), address);
        }
    }

    #[test]
    fn a_malformed_address_is_refused_without_its_password() {
        let cases = [
            "orders",
            "table:",
            "table:a..b",
            "uuid:7",
            "mysql:///a.b",
            "mysql://h:x/a.b",
            "s3://",
        ];
        for text in cases.into_iter().chain(["mysql://me:s3c/ret@h/a.b"]) {
            let why = text.parse::<Address>().unwrap_err().to_string();
            assert!(why.contains("address") && !why.contains("s3c"), "{text}: {why}");
        }
    }

    #[test]
    fn an_address_that_would_not_read_back_is_refused() {
        assert!(Address::checked("mysql://h/a.`b/`").is_err());
        assert!(Address::checked("table:a.`b `").is_ok());
    }
}
