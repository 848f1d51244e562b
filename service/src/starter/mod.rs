//! Writing a first `catalog.toml`, and adding a source to one that exists.

mod append;
mod dbt_project;
mod dbt_warehouse;
mod source;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use secrecy::ExposeSecret;
use tributary_catalog::Catalog;
use tributary_model::SourceName;

use append::LockedFile;
pub use dbt_warehouse::WarehouseChoice;
use source::NewSource;

use crate::config::Config;
use crate::error::{Error, ErrorKind, Result};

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
const SAMPLE_FILE: &str = "shop.db";
const SAMPLE_SOURCE: &str = "shop";
const SAMPLE_TABLE: &str =
    "\n[sources.shop]\nconnector = \"sql\"\nurl = \"sqlite:shop.db\"\nschedule = \"15m\"\n";

/// What [`start_configuration`] wrote.
pub struct Started {
    /// Whether the configuration was there already, and gained a source.
    pub is_addition: bool,
    /// The configuration, and then each file that was made beside it.
    pub files: Vec<PathBuf>,
    /// The name that the URL's source was given.
    pub source: Option<SourceName>,
    /// Where its password was found, if not in the URL.
    pub password_origin: Option<String>,
    /// The source's SQLite file or dbt manifest, if that does not exist.
    pub missing_file: Option<PathBuf>,
    /// Whether the configuration has `[defaults]`, which the source inherits.
    pub has_defaults: bool,
    /// What was found out, if the source is a dbt project.
    pub dbt: Option<DbtStart>,
}

/// What [`start_configuration`] found out about a dbt project.
pub struct DbtStart {
    /// Whether dbt has written its manifest yet.
    pub has_manifest: bool,
    /// The source that has its tables.
    pub warehouse: WarehouseChoice,
}

/// Writes the configuration at `path`, with a source for `url` and one for `sample`, which is the
/// bytes of a SQLite database. The path of a dbt project will do for a URL. Given only a URL, it adds
/// to a configuration that exists.
pub fn start_configuration(
    path: &Path,
    url: Option<&str>,
    sample: Option<&[u8]>,
) -> Result<Started> {
    let folder = path.parent().unwrap_or(Path::new(""));
    let source = url.map(|url| NewSource::of(url, folder)).transpose();
    match source.map_err(|why| Error::invalid(why).misuse())? {
        Some(source) if sample.is_none() && path.exists() => add_source(path, folder, source),
        source => write_new(path, folder, source, sample),
    }
}

fn write_new(
    path: &Path,
    folder: &Path,
    source: Option<NewSource>,
    sample: Option<&[u8]>,
) -> Result<Started> {
    if path.exists() {
        let hint = "to add a source to it, run `tributary init URL`";
        return Err(Error::conflict(format!("{}; {hint}", already_exists(path))));
    }
    let is_taken = |name: &str| sample.is_some() && name == SAMPLE_SOURCE;
    let source = source.map(|source| source.with_free_name(is_taken)).transpose()?;
    let database = sample.map(|_| folder.join(SAMPLE_FILE));
    let secret = source.as_ref().and_then(|source| source.secret_file(folder));
    let beside: Vec<PathBuf> = database.iter().chain(&secret).cloned().collect();
    beside.iter().try_for_each(|file| refuse_if_there(file))?;

    let mut text = String::from(HEADER);
    if let Some((file, bytes)) = database.zip(sample) {
        create(&file, bytes, Readers::Anyone)?;
        text.push_str(SAMPLE_TABLE);
    }
    if let Some(source) = &source {
        save_password(source, folder)?;
        text.push_str(&source.table(Some(source::USUAL_SCHEDULE)));
    }
    create(path, (text + EXAMPLE).as_bytes(), Readers::Anyone)?;
    Ok(Started {
        is_addition: false,
        files: [path.to_owned()].into_iter().chain(beside).collect(),
        password_origin: source.as_ref().and_then(|source| source.password_origin.clone()),
        missing_file: source.as_ref().and_then(NewSource::missing_file),
        dbt: source.as_ref().and_then(NewSource::dbt_start),
        source: source.map(|source| source.name),
        has_defaults: false,
    })
}

fn add_source(path: &Path, folder: &Path, source: NewSource) -> Result<Started> {
    // While this is held, a second `init` can't choose the same name.
    let file = LockedFile::open(path).map_err(|error| unwritable(path, error))?;
    let config = Config::load(path)?;
    if let Some((name, what)) = source.duplicate(&config) {
        return Err(Error::conflict(format!(
            "{} already has this {what}, as the source `{name}`, and was left as it is",
            path.display()
        )));
    }
    // A store that can't be reached from here must not keep a source from being added.
    let stored = stored_names(&config).unwrap_or_default();
    let mut source = source.with_free_name(|name| {
        config.group_names().any(|taken| taken == name)
            || stored.iter().any(|taken| taken == name)
            || source::secret_path(folder, name).exists()
    })?;
    source.choose_warehouse(&config);
    let table = source.table((!config.has_default_schedule()).then_some(source::USUAL_SCHEDULE));
    // TOML lets nothing be added to `sources = { … }`.
    if toml::de::DeTable::parse(&format!("{}\n{table}", config.main_text())).is_err() {
        return Err(Error::conflict(format!(
            "{} has its sources in an inline table, which can't be added to; write each as [sources.NAME]",
            path.display()
        )));
    }
    save_password(&source, folder)?;
    let secret = source.secret_file(folder);
    if let Err(error) = file.append(config.main_text(), &table) {
        drop(secret.map(fs::remove_file));
        return Err(unwritable(path, error));
    }
    Ok(Started {
        is_addition: true,
        files: [path.to_owned()].into_iter().chain(secret).collect(),
        missing_file: source.missing_file(),
        dbt: source.dbt_start(),
        source: Some(source.name),
        password_origin: source.password_origin,
        has_defaults: config.has_defaults(),
    })
}

/// A source that has left the configuration keeps its entries, which a namesake would take over.
fn stored_names(config: &Config) -> Result<Vec<String>> {
    let reader = Catalog::open_existing(&config.store()?)?.read()?;
    Ok(reader.groups().map(|group| group.short().to_owned()).collect())
}

/// A folder of secrets that is made here is hidden from Git.
fn save_password(source: &NewSource, folder: &Path) -> Result<()> {
    let Some((file, password)) = source.secret_file(folder).zip(source.password.as_ref()) else {
        return Ok(());
    };
    let is_new_folder = !file.parent().is_some_and(Path::exists);
    create(&file, format!("{}\n", password.expose_secret()).as_bytes(), Readers::OnlyOwner)?;
    if is_new_folder {
        create(&file.with_file_name(".gitignore"), b"*\n", Readers::Anyone)?;
    }
    Ok(())
}

enum Readers {
    Anyone,
    OnlyOwner,
}

fn create(path: &Path, bytes: &[u8], readers: Readers) -> Result<()> {
    let mut options = File::options();
    options.write(true).create_new(true);
    #[cfg(unix)]
    if let Readers::OnlyOwner = readers {
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| options.open(path)?.write_all(bytes))
        .map_err(|error| unwritable(path, error))
}

fn refuse_if_there(path: &Path) -> Result<()> {
    if path.exists() { Err(Error::conflict(already_exists(path))) } else { Ok(()) }
}

fn already_exists(path: &Path) -> String {
    format!("{} already exists, and was left as it is", path.display())
}

fn unwritable(path: &Path, error: std::io::Error) -> Error {
    Error::new(ErrorKind::Conflict, format!("can't write {}: {error}", path.display()))
}
