//! What OpenLineage's namespaces and names mean here: a job's id, and a dataset's address.

use super::json::Part;
use crate::credentials::mask_text;
use crate::{Address, EntryId, Invalid, dotted};

const NAMESPACE_CHARACTERS: usize = 1000;
const NAME_CHARACTERS: usize = 2000;

/// The name of a job. A dataset that an event declares without any job is kept as a job is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct JobName {
    pub(super) namespace: String,
    pub(super) name: String,
    pub(super) kind: Kind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Job,
    DatasetDeclaration,
}

impl JobName {
    /// Reads the `namespace` and the `name` of an object, and leaves out any credential in them.
    pub(super) fn read(named: &Part<'_>, kind: Kind) -> Result<Self, Invalid> {
        let mut namespace = without_login(&named.name("namespace", NAMESPACE_CHARACTERS)?);
        let mut name = named.name("name", NAME_CHARACTERS)?;
        mask_text(&mut namespace);
        mask_text(&mut name);
        Ok(Self { namespace, name, kind })
    }

    /// The name that an entry of the group of jobs stands for, unless it is a namespace.
    pub fn of_id(id: &EntryId) -> Option<Self> {
        let kind = match id.as_str().split('/').nth(2)? {
            "jobs" => Kind::Job,
            "datasets" => Kind::DatasetDeclaration,
            _ => return None,
        };
        let [namespace, name] = <[_; 2]>::try_from(id.names()).ok()?.map(String::from);
        Some(Self { namespace, name, kind })
    }

    /// Its entry's id.
    pub fn id(&self) -> EntryId {
        let collection = match self.kind {
            Kind::Job => "jobs",
            Kind::DatasetDeclaration => "datasets",
        };
        EntryId::of_steps([("namespaces", &*self.namespace), (collection, &*self.name)])
    }

    pub(super) fn namespace_id(&self) -> EntryId {
        EntryId::of_steps([("namespaces", &*self.namespace)])
    }

    /// The name by which other jobs find it: `job:NAMESPACE.NAME`.
    pub(super) fn fully_qualified(&self) -> String {
        format!("job:{}", dotted::join([&self.namespace, &self.name]))
    }
}

/// The address of the job that an object names.
pub(super) fn job_address(named: &Part<'_>) -> Result<Address, Invalid> {
    let name = JobName::read(named, Kind::Job)?.fully_qualified();
    Address::checked(&name).map_err(|why| named.refusal(why.to_string()))
}

/// The address of the dataset that an object names.
pub(super) fn dataset_address(named: &Part<'_>) -> Result<Address, Invalid> {
    let JobName { namespace, name, .. } = JobName::read(named, Kind::DatasetDeclaration)?;
    address_of(&namespace, &name).map_err(|why| named.refusal(why.to_string()))
}

/// The address that one of a dataset's symlinks gives it.
pub(super) fn symlink_address(symlink: &Part<'_>) -> Result<Address, Invalid> {
    let JobName { mut namespace, name, .. } = JobName::read(symlink, Kind::DatasetDeclaration)?;
    // Spark names a table of an Iceberg REST catalog under that catalog's URL.
    if let Some((scheme @ ("http" | "https"), rest)) = namespace.split_once("://")
        && symlink.text_of("type")? == "TABLE"
        && let Ok(server) = rest.split('/').next().unwrap_or_default().parse::<crate::Server>()
    {
        namespace = format!("iceberg://{}", server.or_port(crate::default_port(scheme)));
    }
    address_of(&namespace, &name).map_err(|why| symlink.refusal(why.to_string()))
}

/// A name that follows none of OpenLineage's conventions is `custom:NAMESPACE.NAME`.
fn address_of(namespace: &str, name: &str) -> Result<Address, Invalid> {
    let known = conventional(namespace, name).and_then(|text| Address::checked(&text).ok());
    let custom = || Address::checked(&format!("custom:{}", dotted::join([namespace, name])));
    known.map_or_else(custom, Ok)
}

fn conventional(namespace: &str, name: &str) -> Option<String> {
    let namespace = namespace.strip_prefix("jdbc:").unwrap_or(namespace);
    let Some((scheme, rest)) = namespace.split_once("://") else {
        return match namespace {
            "bigquery" | "custom" => Some(format!("{namespace}:{}", dotted::join(split(name)))),
            "pubsub" => {
                let (kind, names) = name.split_once(':')?;
                Some(format!("pubsub:{kind}:{}", dotted::join(names.split(':'))))
            }
            "file" | "dbfs" => Some(format!("{namespace}:///{name}")),
            _ if namespace.starts_with("file:/") => Some(format!("{namespace}/{name}")),
            _ => None,
        };
    };
    let location = format!("{scheme}://{rest}/{name}");
    if matches!(location.parse(), Ok(Address::Location(_))) {
        return Some(location);
    }
    let mut names = split(name);
    match scheme {
        // The namespace is a file's path, and a source goes by the file's name.
        "sqlite" | "duckdb" => {
            if scheme == "sqlite" && names.len() == 1 {
                names.insert(0, "main".into());
            }
            let file = rest.rsplit(['/', '\\']).next()?;
            Some(format!("{scheme}://{file}/{}", dotted::join(names)))
        }
        "kafka" => Some(format!("kafka://{rest}/{}", dotted::join([name]))),
        _ => {
            // Some producers put the database in the namespace.
            let (server, database) = rest.split_once('/').unwrap_or((rest, ""));
            let database = database.trim_end_matches('/');
            if !database.is_empty() && (names.len() == 1 || names[0] != database) {
                names.insert(0, database.into());
            }
            Some(format!("{scheme}://{server}/{}", dotted::join(names)))
        }
    }
}

/// The parts of a dotted name. A name that can't be split is one part.
fn split(name: &str) -> Vec<String> {
    let quoted = if name.contains('`') { name.to_owned() } else { name.replace('"', "`") };
    dotted::split(&quoted).unwrap_or_else(|_| vec![name.to_owned()])
}

/// A namespace that is a URL, less its login and its parameters.
fn without_login(namespace: &str) -> String {
    let Some((scheme, rest)) = namespace.split_once("://") else { return namespace.to_owned() };
    let is_parameter = |text: &str| text.contains(['?', ';']) && text.contains('=');
    let rest = match rest.rsplit_once('@') {
        // Azure has a container's name in the place of a login.
        Some((login, _)) if crate::address::has_containers(scheme) && !login.contains(':') => rest,
        // The `@` is in a parameter's value, and any login stands before that parameter.
        Some((before, _)) if is_parameter(before) && has_server_first(before) => {
            let address = rest.split(['?', ';']).next().unwrap_or_default();
            address.rsplit('@').next().unwrap_or_default()
        }
        Some((_, after)) => after,
        None => rest,
    };
    format!("{scheme}://{}", rest.split(['?', ';']).next().unwrap_or_default())
}

/// Whether a server's name stands before the first `?` or `;`, and not the start of a password.
fn has_server_first(text: &str) -> bool {
    let address = text.split(['?', ';']).next().unwrap_or_default();
    let server = address.rsplit('@').next().and_then(|rest| rest.split('/').next());
    server.is_some_and(|server| server.parse::<crate::Server>().is_ok())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_convention_gives_its_address() {
        let cases = r#"
            postgres://DB:5432                  shop.public.Orders   postgresql://db:5432/shop.public.Orders
            postgres://me:s3c/r?t=@db/shop      public.orders        postgresql://db:5432/shop.public.orders
            postgres://me:s3cret@db/shop?a=b@c  shop.public.orders   postgresql://db:5432/shop.public.orders
            jdbc:sqlserver://db;password=s3@c   shop."a.b".t         sqlserver://db:1433/shop.`a.b`.t
            mariadb://[::1]:3307                shop.orders          mysql://[::1]:3307/shop.orders
            hive://meta:9083                    sales.orders         hive://meta:9083/sales.orders
            snowflake://org-acct                DB.S.T               snowflake:org-acct.DB.S.T
            bigquery                            acme.sales.orders    bigquery:acme.sales.orders
            kafka://broker:9092                 shop.orders          kafka://broker:9092/`shop.orders`
            pubsub                              topic:acme:orders    pubsub:topic:acme.orders
            s3a://lake                          /sales/orders/       s3://lake/sales/orders
            abfss://box@acme.dfs.example        t                    abfs://box@acme.dfs.example/t
            file                                /w/t                 file:///w/t
            sqlite:////data/shop.db             orders               sqlite:`shop.db`.main.orders
            duckdb://dev.duckdb                 dev.main.t           duckdb:`dev.duckdb`.dev.main.t
            custom                              erp.orders           custom:erp.orders
            arn:aws:glue:eu:1                   table/sales/orders   custom:arn:aws:glue:eu:1.table/sales/orders
            inmemory://                         rdd.7                custom:inmemory://.`rdd.7`
            table://a                           b.c                  custom:table://a.`b.c`
            Food                                public.menus         custom:food.`public.menus`"#;
        for case in cases.trim().lines() {
            let words: Vec<&str> = case.split_whitespace().collect();
            let dataset = json!({ "namespace": words[0], "name": words[1] });
            assert_eq!(dataset_address(&Part::whole(&dataset)).unwrap().to_string(), words[2]);
        }
    }

    #[test]
    fn a_job_name_survives_its_id() {
        let job = json!({ "namespace": "https://etl/a%b", "name": ".." });
        let name = JobName::read(&Part::whole(&job), Kind::Job).unwrap();
        let id = EntryId::typed_path(name.id().to_string()).unwrap();
        assert_eq!(JobName::of_id(&id), Some(name));
    }
}
