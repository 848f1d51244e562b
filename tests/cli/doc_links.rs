//! Every relative link in the repository's Markdown leads to a file, and to a heading if it names one.

use std::path::Path;
use std::process::Command;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::project::Ran;

/// The targets of a page's links and images, but for those on the web.
fn relative_links(page: &str) -> Vec<String> {
    let targets = Parser::new_ext(page, Options::ENABLE_TABLES).filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => Some(dest_url),
        _ => None,
    });
    targets.filter(|target| !target.contains(':')).map(String::from).collect()
}

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let mut anchors = Vec::new();
    let mut text = String::new();
    for event in Parser::new(page) {
        match event {
            Event::Start(Tag::Heading { .. }) => text.clear(),
            Event::Text(part) | Event::Code(part) => text += &part,
            Event::End(TagEnd::Heading(_)) => {
                let mut plain = text.to_lowercase().replace(' ', "-");
                plain.retain(|letter| letter.is_alphanumeric() || "-_".contains(letter));
                // A repeated heading gets a number.
                let numbered = (1..).map(|number| format!("{plain}-{number}"));
                let mut choices = std::iter::once(plain.clone()).chain(numbered);
                anchors.push(choices.find(|choice| !anchors.contains(choice)).unwrap());
            }
            _ => {}
        }
    }
    anchors
}

fn resolves(from: &Path, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unzip();
    let target = match file.unwrap_or(link) {
        "" => from.to_owned(),
        file => from.parent().unwrap().join(file),
    };
    match anchor {
        None => target.exists(),
        Some(anchor) => std::fs::read_to_string(target)
            .is_ok_and(|page| anchors(&page).iter().any(|known| known == anchor)),
    }
}

#[test]
fn every_relative_link_resolves() {
    let pages = Ran::of(Command::new("git").args(["ls-files", "*.md"])).exits(0).says("README.md");
    let mut broken = Vec::new();
    for path in pages.out.lines() {
        for link in relative_links(&std::fs::read_to_string(path).unwrap()) {
            if !resolves(Path::new(path), &link) {
                broken.push(format!("{path}: {link}"));
            }
        }
    }
    assert!(broken.is_empty(), "these lead nowhere: {broken:#?}");
}

#[test]
fn a_missing_file_or_heading_is_found() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("page.md");
    let page = "# Pub/Sub and `init`\n## Keys\n## Keys\n\n```sh\n# comment [a](in-code.md)\n```\n\n\
        [a](page.md#pubsub-and-init) [b](#keys-1) [c](page.md) [d](https://example.com/x.md)\n\
        [e](#comment) [f](page.md#keys-2) ![g](gone.png) [h](gone.md#keys)\n";
    std::fs::write(&path, page).unwrap();
    let mut broken = relative_links(page);
    broken.retain(|link| !resolves(&path, link));
    assert_eq!(broken, ["#comment", "page.md#keys-2", "gone.png", "gone.md#keys"]);
}
