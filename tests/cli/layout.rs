//! Keeps the source laid out as `docs/architecture.md` says.

use regex_lite::Regex;
use walkdir::WalkDir;

/// The path under `folder` of each source file, and its text without its tests.
fn sources(folder: &str) -> Vec<(String, String)> {
    let mut all = Vec::new();
    for file in WalkDir::new(folder).into_iter().map(Result::unwrap) {
        let path = file.path().strip_prefix(folder).unwrap().to_string_lossy().into_owned();
        if path.ends_with(".rs") && !path.contains("tests") {
            let text = std::fs::read_to_string(file.path()).unwrap();
            all.push((path, text.split("#[cfg(test)]\nmod tests {").next().unwrap().into()));
        }
    }
    assert!(!all.is_empty(), "{folder} has no source");
    all
}

/// The modules that the table in a crate's `lib.rs` names, from its top.
fn modules_in_order(folder: &str) -> Vec<String> {
    let text = std::fs::read_to_string(format!("{folder}/lib.rs")).unwrap();
    let rows = text.lines().filter_map(|line| line.strip_prefix("//! | `"));
    let first_cells = rows.filter_map(|row| row.split(" |").next());
    first_cells
        .flat_map(|cell| cell.split(", "))
        .map(|name| name.trim_matches('`').into())
        .collect()
}

#[test]
fn a_module_imports_only_from_those_before_it() {
    let import = Regex::new(r"\bcrate::(?:(\w+)|\{([^}]*)\})").unwrap();
    let mut wrong = Vec::new();
    for folder in ["core/catalog/src", "plugins/src", "service/src"] {
        let order = modules_in_order(folder);
        let position = |module: &str| order.iter().position(|known| known == module.trim());
        for (path, text) in sources(folder).iter().filter(|(path, _)| path != "lib.rs") {
            let module = path.split(['/', '.']).next().unwrap();
            let own =
                position(module).unwrap_or_else(|| panic!("{folder}/lib.rs lacks `{module}`"));
            for found in import.captures_iter(text) {
                let mut names = found.get(1).or(found.get(2)).unwrap().as_str().split(',');
                // An import through one of the re-exports of `lib.rs` has no position.
                if names.any(|name| position(name).is_none_or(|imported| imported > own)) {
                    wrong.push(format!("{folder}/{path} imports {}", &found[0]));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn no_door_opens_the_catalog_or_checks_a_permission() {
    let rule = Regex::new(r"\bCatalog::[a-z]|rights\(\)\??\s*\.require").unwrap();
    for folder in ["src", "server/src"] {
        // `connector test` syncs into catalogs of its own, which it throws away.
        for (path, text) in
            sources(folder).iter().filter(|(path, _)| !path.starts_with("authoring/"))
        {
            assert_eq!(rule.find(text).map(|found| found.as_str()), None, "{folder}/{path}");
        }
    }
}

#[test]
fn each_path_in_the_code_map_exists() {
    let page = std::fs::read_to_string("docs/architecture.md").unwrap();
    let path = Regex::new(
        r"`((?:core|net|plugins|service|server|src|sdk|connectors|tests|xtask|docs)/[\w./-]*)`",
    )
    .unwrap();
    let paths: Vec<_> = path.captures_iter(&page).map(|found| found[1].to_owned()).collect();
    let missing: Vec<_> =
        paths.iter().filter(|path| !std::path::Path::new(path).exists()).collect();
    assert!(!paths.is_empty() && missing.is_empty(), "{missing:?}");
}
