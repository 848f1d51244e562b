//! Runs the Markdown files in `tests/transcripts`, and the pages of the manual that show a session.
//!
//! A block marked `file=NAME` is written to that file, and one marked `append=NAME` added to it. In
//! a `console` block each `$` line is run, and must print what follows it. A line of `...` there
//! stands for any lines. To accept new output, run the tests with `INSTA_UPDATE=always`.
//!
//! A command must succeed at once, unless its line ends in one of these comments:
//! - `# refused`: it must fail, and leave the catalog as it was.
//! - `# after a few seconds`: it is repeated until it prints what the page shows.

mod terminal;

use std::fmt::Write;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use regex_lite::Regex;

use self::terminal::{DEFAULT_URL, Printed, Terminal};

/// How long a command is repeated before its output counts as wrong.
const PATIENCE: Duration = Duration::from_secs(120);

/// The times and durations in output, which differ from run to run.
static DRIFTING: LazyLock<Regex> = LazyLock::new(|| {
    let time = r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\dZ";
    let duration = r"synced (in part )?in [\d.]+ ?\w+";
    let start_of_log_line = r"\d{4}-\d\d-\d\dT[\d:.]+Z  INFO";
    Regex::new(&[time, duration, start_of_log_line].join("|")).unwrap()
});

/// A `$` line of a `console` block, and the output that the page shows under it.
struct Step<'a> {
    command: &'a str,
    shown: String,
}

impl<'a> Step<'a> {
    fn all_in(block: &[&'a str]) -> Vec<Self> {
        let mut steps = Vec::new();
        for line in block {
            if let Some(command) = line.strip_prefix("$ ") {
                steps.push(Self { command, shown: String::new() });
            } else {
                let step = steps.last_mut().expect("a console block starts with a command");
                writeln!(step.shown, "{line}").unwrap();
            }
        }
        steps
    }

    fn is_refused(&self) -> bool {
        self.command.ends_with("# refused")
    }

    fn starts_daemon(&self) -> bool {
        self.command == "tributary serve"
    }

    /// Whether the page shows this output, apart from its times and the lines that `...` stands for.
    fn shows(&self, output: &str) -> bool {
        let mut pattern = String::from("^");
        for line in DRIFTING.replace_all(&self.shown, "TIME").lines() {
            match line {
                "..." => pattern += r"(.*\n)*",
                _ => writeln!(pattern, "{}", regex_lite::escape(line)).unwrap(),
            }
        }
        Regex::new(&(pattern + "$")).unwrap().is_match(&DRIFTING.replace_all(output, "TIME"))
    }

    fn run(&self, terminal: &Terminal) -> Printed {
        if self.is_refused() {
            return terminal.run_refused(self.command);
        }
        let waits = self.starts_daemon() || self.command.ends_with("# after a few seconds");
        let began = Instant::now();
        loop {
            let printed = terminal.run(self.command);
            if !waits || self.shows(&printed.text) || began.elapsed() > PATIENCE {
                return printed;
            }
            std::thread::sleep(Duration::from_millis(100));
        }
    }
}

/// Runs a page, and gives the terminal as its last command left it.
fn check(path: &str) -> Terminal {
    let page = std::fs::read_to_string(path).unwrap();
    let mut terminal = Terminal::new();
    // The page, with the real output in place of any that it shows wrongly.
    let mut corrected = String::new();
    let mut surprises = Vec::new();
    let mut lines = page.lines();
    while let Some(line) = lines.next() {
        writeln!(corrected, "{line}").unwrap();
        let Some(info) = line.strip_prefix("```") else { continue };
        let block: Vec<&str> = lines.by_ref().take_while(|line| *line != "```").collect();
        if info == "console" {
            for step in Step::all_in(&block) {
                if step.starts_daemon() {
                    terminal = terminal.start_daemon();
                }
                let printed = step.run(&terminal);
                if printed.succeeded == step.is_refused() {
                    surprises.push(step.command);
                }
                let output = if step.shows(&printed.text) { &step.shown } else { &printed.text };
                write!(corrected, "$ {}\n{output}", step.command).unwrap();
            }
        } else {
            let content = block.iter().flat_map(|line| [line, "\n"]).collect::<String>();
            save(&terminal, info, &content);
            corrected += &content;
        }
        corrected += "```\n";
    }
    if corrected != page {
        assert!(
            std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always"),
            "{path}:\n{}",
            similar::TextDiff::from_lines(&page, &corrected).unified_diff()
        );
        std::fs::write(path, &corrected).unwrap();
    }
    assert!(surprises.is_empty(), "{path}: these did not end as marked: {surprises:#?}");
    terminal
}

fn save(terminal: &Terminal, info: &str, content: &str) {
    let project = terminal.project();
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

#[test]
fn the_tutorial_prints_what_it_says_and_its_links_open_the_console() {
    const TUTORIAL: &str = "docs/tutorial.md";
    let terminal = check(TUTORIAL);
    let visitor = terminal.daemon().anyone();
    let page = std::fs::read_to_string(TUTORIAL).unwrap();
    let link = Regex::new(&format!(r"\]\({}(/[^)]*)\)", regex_lite::escape(DEFAULT_URL))).unwrap();
    let mut opened = String::new();
    for found in link.captures_iter(&page) {
        opened += &visitor.ask(&found[1]).is(200).says("<!DOCTYPE html>").text;
    }
    assert!(opened.contains("Sales team"), "no link opens the curated table");
    assert!(opened.contains("Sync now"), "no link opens the source");
}

#[test]
fn only_a_line_of_dots_stands_for_other_output() {
    let shows = |shown: &str, output| Step { command: "", shown: shown.into() }.shows(output);
    assert!(shows("first\n...\nlast\n", "first\none\ntwo\nlast\n"));
    assert!(shows("first\n...\n", "first\n"));
    assert!(!shows("first\n...\nlast\n", "first\nnot last\n"));
    assert!(!shows("first\n", "first\nmore\n"));
    assert!(!shows("f...t\n", "first\n"));
    assert!(!shows("", "anything\n"));
}
