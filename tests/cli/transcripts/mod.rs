//! Runs the Markdown files in `tests/transcripts`, and the manual's walk-through.
//!
//! A block marked `file=NAME` is written to that file, and one marked `append=NAME` added to it. In
//! a `console` block each `$` line is run, and must print what follows it. A line that ends in
//! `# refused` must fail and leave the catalog as it was; any other must succeed. To accept new
//! output, run the tests with `INSTA_UPDATE=always`.

use std::fmt::Write;

use regex_lite::Regex;

use crate::project::Project;

fn check(path: &str) {
    let (expected, project) = (std::fs::read_to_string(path).unwrap(), Project::empty());
    std::fs::copy("tests/fixtures/scripted.wasm", project.path("scripted.wasm")).unwrap();
    let (mut actual, mut lines, mut surprises) = (String::new(), expected.lines(), Vec::new());
    while let Some(line) = lines.next() {
        writeln!(actual, "{line}").unwrap();
        let Some(info) = line.strip_prefix("```") else { continue };
        let block: Vec<&str> = lines.by_ref().take_while(|line| *line != "```").collect();
        if info == "console" {
            for command in block.iter().filter_map(|line| line.strip_prefix("$ ")) {
                let (succeeded, output) = run(&project, command);
                surprises.extend((succeeded == command.ends_with("# refused")).then_some(command));
                write!(actual, "$ {command}\n{output}").unwrap();
            }
        } else {
            let content = block.iter().flat_map(|line| [line, "\n"]).collect::<String>();
            save(&project, info, &content);
            actual += &content;
        }
        actual += "```\n";
    }
    let drifting =
        Regex::new(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\dZ|synced (in part )?in [\d.]+ ?\w+").unwrap();
    let [steady_expected, steady_actual] =
        [&expected, &actual].map(|text| drifting.replace_all(text, "TIME"));
    if steady_expected != steady_actual {
        assert!(
            std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always"),
            "{path}:\n{}",
            similar::TextDiff::from_lines(&*steady_expected, &*steady_actual).unified_diff()
        );
        std::fs::write(path, &actual).unwrap();
    }
    assert!(surprises.is_empty(), "{path}: these did not end as marked: {surprises:#?}");
}

fn save(project: &Project, info: &str, content: &str) {
    match info.split_once(' ').and_then(|(_, action)| action.split_once('=')) {
        Some(("file", name)) => {
            std::fs::create_dir_all(project.path(name).parent().unwrap()).unwrap();
            project.write(name, content);
        }
        Some(("append", name)) => {
            project.write(name, [&project.read(name), &b"\n"[..], content.as_bytes()].concat())
        }
        other => assert_eq!(other, None),
    }
}

fn run(project: &Project, command: &str) -> (bool, String) {
    let words = shlex::split(command).unwrap();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let (arguments, file) = match &words[..] {
        ["sqlite3", "db.sqlite", sql] => {
            project.sql(sql);
            return (true, String::new());
        }
        ["cmp", first, second] => {
            return (project.read(first) == project.read(second), String::new());
        }
        ["tributary", arguments @ .., ">", file] => (arguments, Some(file)),
        ["tributary", arguments @ ..] => (arguments, None),
        _ => panic!("can't run {command}"),
    };
    let before = command.ends_with("# refused").then(|| project.run(&["export"]));
    let mut ran = project.run(arguments);
    // A sync's other sources, and what a failed one wrote first, are kept.
    if let Some(before) =
        before.filter(|before| before.code == 0 && ran.code != 0 && arguments[0] != "sync")
    {
        assert_eq!(project.export(), before.out, "{command} changed the catalog");
    }
    if let Some(file) = file {
        project.write(file, std::mem::take(&mut ran.out));
    }
    (ran.code == 0, (ran.out + &ran.err).replace("\r\n", "\n"))
}

macro_rules! transcripts {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            check(concat!("tests/transcripts/", stringify!($name), ".md"));
        }
    )*};
}

transcripts!(
    aspect_types,
    entries,
    projects,
    links,
    declarations,
    connector_types,
    glossaries,
    search,
    import,
    export
);

#[test]
fn the_walk_through_prints_what_the_manual_says() {
    check("docs/guides/governing.md");
}

#[test]
fn the_example_of_a_push_prints_what_the_manual_says() {
    check("docs/connectors/push.md");
}
