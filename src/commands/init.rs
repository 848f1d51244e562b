//! `init`: a first `catalog.toml`.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use secrecy::{ExposeSecret, SecretString};
use serde_json::json;
use tributary_model::SourceName;
use tributary_plugins::{Access, Endpoint};

use crate::exit::Usage;
use crate::render::Out;

const SAMPLE: &str = include_str!("../../examples/shop.sql");

const HEADER: &str = "# Each [sources.NAME] is copied into the catalog by `tributary sync`.\n";
const EXAMPLE: &str = r#"
# [sources.warehouse]
# connector = "sql"
# url = "postgres://reader@db.example.com/warehouse"    # or mysql://…, sqlite:FILE
# password = "${WAREHOUSE_PASSWORD}"                    # or "${file:secrets/warehouse}"
# schedule = "15m"                                      # for `tributary serve`; or a cron line
# include = ["public.*"]
# exclude = ["tmp_*"]
# insights.sample_rows = 10000                          # lets `insights` read some rows, for profiles

"#;

struct NewSource {
    name: SourceName,
    connector: &'static str,
    url: String,
    password: Option<SecretString>,
    /// Where the password is from, if not from the URL.
    password_origin: Option<String>,
}

pub(super) fn run(path: &Path, url: Option<&str>, sample: bool, out: &mut Out) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new(""));
    let source = url.map(|url| new_source(url, folder, sample)).transpose().map_err(Usage)?;
    let secret = source.as_ref().and_then(|source| {
        Some((folder.join("secrets").join(source.name.as_str()), source.password.as_ref()?))
    });
    let database = sample.then(|| folder.join("shop.db"));
    let files: Vec<&Path> =
        [Some(path), database.as_deref(), secret.as_ref().map(|(file, _)| file.as_path())]
            .into_iter()
            .flatten()
            .collect();
    for file in &files {
        ensure!(!file.exists(), "{} already exists, and was left as it is", file.display());
    }
    let mut text = String::from(HEADER);
    if let Some(database) = &database {
        create(database, "", false)?;
        rusqlite::Connection::open(Path::new(".").join(database))?.execute_batch(SAMPLE)?;
        text.push_str(
            "\n[sources.shop]\nconnector = \"sql\"\nurl = \"sqlite:shop.db\"\nschedule = \"15m\"\n",
        );
    }
    if let Some(NewSource { name, connector, url, .. }) = &source {
        text.push_str(&format!(
            "\n[sources.{name}]\nconnector = \"{connector}\"\nurl = {}\nschedule = \"15m\"\n",
            toml::Value::from(url.as_str())
        ));
        if let Some((file, password)) = &secret {
            let own_folder = !folder.join("secrets").exists();
            create(file, &format!("{}\n", password.expose_secret()), true)?;
            if own_folder {
                create(&file.with_file_name(".gitignore"), "*\n", false)?;
            }
            text.push_str(&format!("password = \"${{file:secrets/{name}}}\"\n"));
        }
    }
    create(path, &(text + EXAMPLE), false)?;
    let names: Vec<String> = files.iter().map(|file| file.display().to_string()).collect();
    let next = if sample || source.is_some() {
        "Next: tributary sync"
    } else {
        "Add a source to it, then run: tributary sync"
    };
    let origin = source.and_then(|source| source.password_origin);
    let origin =
        origin.map(|origin| format!(", with the password from {origin}")).unwrap_or_default();
    Ok(out.either(
        &json!({ "files": names }),
        format!("Wrote {}{origin}. {next}", names.join(" and ")),
    )?)
}

fn create(path: &Path, text: &str, private: bool) -> Result<()> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if private { 0o600 } else { 0o666 });
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| options.write(true).create_new(true).open(path)?.write_all(text.as_bytes()))
        .with_context(|| format!("can't write {}", path.display()))
}

fn new_source(url: &str, folder: &Path, beside_sample: bool) -> Result<NewSource, String> {
    let url = if Path::new(url).is_file() { format!("sqlite:{url}") } else { url.to_owned() };
    let endpoint = Endpoint::parse(&url, Path::new(""), Access::default())?;
    let (connector, usual_name) = match endpoint.capability() {
        "http" => ("iceberg-rest", "lake"),
        "tcp" => ("hive", "hive"),
        _ => ("sql", "server"),
    };
    let (stem, url) = match endpoint.file() {
        Some(file) => {
            // In the configuration, a relative path starts from its folder and not from here.
            let elsewhere = !folder.as_os_str().is_empty();
            let file: PathBuf = if elsewhere {
                std::path::absolute(file).map_err(|error| error.to_string())?
            } else {
                file.into()
            };
            (
                file.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
                format!("sqlite:{}", file.display()),
            )
        }
        None => (endpoint.database().unwrap_or(usual_name).to_owned(), url),
    };
    // A reference such as ${PASSWORD} is no secret, and stays where it is.
    let password =
        endpoint.password().filter(|password| !password.expose_secret().starts_with("${")).cloned();
    let url = if password.is_some() { Endpoint::without_password(&url)? } else { url };
    let (ambient_password, password_origin) = endpoint.ambient_password().unzip();
    let name: String = stem
        .to_lowercase()
        .replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
        .chars()
        .take(50)
        .collect();
    let usable =
        name.starts_with(|c: char| c.is_ascii_lowercase()) && !(beside_sample && name == "shop");
    let name = if usable { name } else { format!("db_{name}") };
    Ok(NewSource {
        name: name.parse().map_err(|why: tributary_model::Invalid| why.to_string())?,
        connector,
        url,
        password: password.or(ambient_password),
        password_origin,
    })
}
