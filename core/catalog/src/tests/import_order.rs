//! Keeps the crate's imports running one way, in the order of the table in `lib.rs`.

use std::path::Path;

use regex_lite::Regex;
use walkdir::WalkDir;

/// The modules that the table names, from its top.
fn modules_in_order() -> Vec<&'static str> {
    let rows = include_str!("../lib.rs").lines().filter_map(|line| line.strip_prefix("//! | `"));
    let first_cells = rows.filter_map(|row| row.split(" |").next());
    first_cells.flat_map(|cell| cell.split(", ")).map(|name| name.trim_matches('`')).collect()
}

#[test]
fn a_module_imports_only_from_those_before_it() {
    let order = modules_in_order();
    let position = |module: &str| order.iter().position(|known| *known == module);
    let import = Regex::new(r"\bcrate::(\w+|\{)").unwrap();
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut wrong = Vec::new();
    let mut imports = 0;
    for file in WalkDir::new(&root).into_iter().map(Result::unwrap) {
        let path = file.path().strip_prefix(&root).unwrap().to_string_lossy();
        let module = path.split(['/', '\\', '.']).next().unwrap();
        let is_test = path.contains("tests");
        if !path.ends_with(".rs") || module == "lib" || is_test {
            continue;
        }
        let own = position(module).unwrap_or_else(|| panic!("lib.rs has no row for `{module}`"));
        let text = std::fs::read_to_string(file.path()).unwrap();
        let before_tests = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        for found in import.captures_iter(before_tests) {
            imports += 1;
            // An import through one of the re-exports of `lib.rs` has no position.
            if position(&found[1]).is_none_or(|imported| imported > own) {
                wrong.push(format!("{path} imports {}", &found[0]));
            }
        }
    }
    assert!(imports > 0, "no source file was read");
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
