//! The manual is true: its programs and commands run, and its links and options exist.

mod support;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use support::{build, eshmem, job, repository, succeed};

/// What the tests need of a Markdown page, or of a source file's doc comments.
#[derive(Default)]
struct Page {
    path: PathBuf,
    /// Each fenced block's language and text.
    blocks: Vec<(String, String)>,
    spans: Vec<String>,
    links: Vec<String>,
    anchors: Vec<String>,
}

impl Page {
    fn read(path: PathBuf) -> Page {
        let mut text = fs::read_to_string(&path).unwrap();
        if path.extension().unwrap() == "rs" {
            text = doc_comments(&text);
        }
        let mut page = Page { path, ..Page::default() };
        let (mut language, mut words) = (String::new(), String::new());
        for event in Parser::new_ext(&text, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(name))) => {
                    (language, words) = (name.to_string(), String::new());
                }
                Event::End(TagEnd::CodeBlock) => {
                    page.blocks.push((std::mem::take(&mut language), words.clone()));
                }
                Event::Start(Tag::Heading { .. }) => words.clear(),
                Event::End(TagEnd::Heading(_)) => page.anchors.push(anchor(&words)),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.to_string());
                }
                Event::Text(text) => words += &text,
                Event::Code(code) => {
                    words += &code;
                    page.spans.push(code.to_string());
                }
                _ => {}
            }
        }
        page
    }

    fn all_under(roots: &[&str], extension: &str) -> Vec<Page> {
        let entries = roots.iter().map(repository).flat_map(walkdir::WalkDir::new);
        let paths = entries.map(|entry| entry.unwrap().into_path());
        paths.filter(|path| path.extension() == Some(extension.as_ref())).map(Page::read).collect()
    }

    fn shell_lines(&self) -> impl Iterator<Item = &str> {
        let scripts = self.blocks.iter().filter(|(language, _)| language == "sh");
        scripts.flat_map(|(_, script)| script.lines())
    }
}

fn manual() -> Vec<Page> {
    Page::all_under(&["README.md", "docs"], "md")
}

/// The doc comments as Markdown, with rustdoc's hidden lines shown.
fn doc_comments(source: &str) -> String {
    let comments = source.lines().map(str::trim_start).filter_map(|line| {
        let text = line.strip_prefix("///").or(line.strip_prefix("//!"))?.trim();
        Some(format!("{}\n", text.strip_prefix("# ").unwrap_or(text)))
    });
    comments.collect()
}

/// A heading's anchor, as GitHub makes it.
fn anchor(heading: &str) -> String {
    let kept = heading.chars().filter(|&c| c.is_alphanumeric() || " -_".contains(c));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}

/// The name in a first line like `// hello.c`. Such a block is for its page's commands to run.
fn file_name(block: &str) -> Option<&str> {
    let name = block.lines().next()?.strip_prefix("// ")?;
    (name.contains('.') && !name.contains(' ')).then_some(name)
}

#[test]
fn whole_programs_run() {
    let folder = tempfile::tempdir().unwrap();
    let mut count = 0;
    for page in manual().into_iter().chain(Page::all_under(&["device/src"], "rs")) {
        for (language, block) in page.blocks.iter().filter(|(_, text)| file_name(text).is_none()) {
            let extension = match language.as_str() {
                "c" | "cpp" if block.contains("int main") => language,
                _ if block.contains("#[eshmem::main]") => "rs",
                _ => continue,
            };
            let name = page.path.file_name().unwrap();
            let source = folder.path().join(name).with_extension(extension);
            fs::write(&source, block).unwrap();
            succeed(&job(&build(&source, &[])).chaos(count), &page.path.display().to_string());
            count += 1;
        }
    }
    assert!(count >= 6, "only {count} programs were found");
}

/// These change the machine or need a board. `tests/project.rs` and `xtask/tests` try them.
const TRIED_ELSEWHERE: [&str; 3] = ["sudo ", "cargo install ", "cargo xtask "];

#[test]
fn commands_run() {
    let bin = Path::new(env!("CARGO_BIN_EXE_eshmem")).parent().unwrap();
    let path = env::var_os("PATH").unwrap();
    let path = env::join_paths([bin.into()].into_iter().chain(env::split_paths(&path))).unwrap();
    let mut count = 0;
    for page in manual() {
        let folder = tempfile::tempdir().unwrap();
        for (_, block) in &page.blocks {
            if let Some(name) = file_name(block) {
                fs::write(folder.path().join(name), block).unwrap();
            }
        }
        let mut script = String::new();
        for line in page.shell_lines() {
            if let Some(command) = line.strip_suffix("# fails") {
                script += &format!("if {command}; then exit 1; fi\n");
            } else if !TRIED_ELSEWHERE.iter().any(|start| line.starts_with(start)) {
                script += &format!("{line}\n");
            }
        }
        count += script.lines().count();
        let mut shell = Command::new("sh");
        shell.args(["-exc", &script]).current_dir(&folder).env("PATH", &path);
        let run = shell.env_remove("CARGO_TARGET_DIR").output().unwrap();
        assert!(run.status.success(), "{:?}\n{}", page.path, String::from_utf8_lossy(&run.stderr));
    }
    assert!(count >= 4, "only {count} commands were found");
}

#[test]
fn links_lead_somewhere() {
    let mut broken = Vec::new();
    for page in manual() {
        for link in page.links.iter().filter(|link| !link.starts_with("https://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = match file {
                "" => page.path.clone(),
                _ => page.path.with_file_name(file),
            };
            let has_anchor = |target| Page::read(target).anchors.iter().any(|name| name == anchor);
            if !(target.exists() && (anchor.is_empty() || has_anchor(target))) {
                broken.push(format!("{link} in {}", page.path.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_lists_every_page() {
    let links = Page::read(repository("README.md")).links;
    for page in Page::all_under(&["docs"], "md") {
        let link = format!("docs/{}", page.path.file_name().unwrap().display());
        assert!(links.contains(&link), "{link} is not in the README");
    }
}

fn long_options(text: &str) -> BTreeSet<String> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    words.filter(|word| word.len() > 2 && word.starts_with("--")).map(String::from).collect()
}

#[test]
fn the_manual_and_the_command_have_the_same_options() {
    let pages = manual();
    let spans: Vec<&str> = pages.iter().flat_map(|page| &page.spans).map(String::as_str).collect();
    let documented = long_options(&spans.join(" "));
    for subcommand in ["run", "build", "size", "disasm", "new"] {
        let help = eshmem().args([subcommand, "--help"]).output().unwrap();
        let options = long_options(&String::from_utf8(help.stdout).unwrap());
        let undocumented: Vec<_> = options.difference(&documented).collect();
        assert!(undocumented.is_empty(), "eshmem {subcommand} also has {undocumented:?}");

        let command = format!("eshmem {subcommand} ");
        for span in spans.iter().filter(|span| span.starts_with(&command)) {
            let before_arguments = span.split(" -- ").next().unwrap();
            assert!(long_options(before_arguments).is_subset(&options), "{span}");
        }
    }
}
