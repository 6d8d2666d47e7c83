//! The device crates' modules import one another in one direction only.
//!
//! A path counts as a use of the module that *defines* what it names, however many re-exports lie
//! between.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::support::repository;

/// Each crate's folder, and its layers from the bottom up if it has any.
const CRATES: [(&str, &[&str]); 6] = [
    ("device/src", &["chip", "transport", "algorithm", "api"]),
    ("device/mpi/src", &["base", "object", "algorithm", "api"]),
    ("device/c/src", &[]),
    ("device/contract/src", &[]),
    ("device/libc/src", &[]),
    ("device/macros/src", &[]),
];

/// Names from the crate's root down, or as the source spells them.
type Names = Vec<String>;

#[derive(Default)]
struct Module {
    /// What each imported name stands for.
    imports: BTreeMap<String, Names>,
    /// The paths in its code and its private imports.
    paths: Vec<Names>,
}

#[derive(Default)]
struct Crate(BTreeMap<Names, Module>);

fn join(names: &[String], last: impl ToString) -> Names {
    names.iter().cloned().chain([last.to_string()]).collect()
}

fn is(token: Option<&TokenTree>, text: &str) -> bool {
    token.is_some_and(|token| !matches!(token, TokenTree::Group(_)) && token.to_string() == text)
}

/// Each path of a `use` tree, with the name that it gets.
fn leaves(prefix: &[String], tree: &[TokenTree]) -> Vec<(String, Names)> {
    let branch = |tokens: &[TokenTree]| {
        let mut path = prefix.to_vec();
        for (index, token) in tokens.iter().enumerate() {
            match token {
                TokenTree::Group(group) => return leaves(&path, &Vec::from_iter(group.stream())),
                TokenTree::Ident(word) if word == "as" => {
                    return vec![(tokens[index + 1].to_string(), path)];
                }
                TokenTree::Ident(word) if word == "self" && !path.is_empty() => {}
                TokenTree::Ident(word) => path.push(word.to_string()),
                _ => assert!(!is(Some(token), "*"), "a glob hides what `{path:?}` gives"),
            }
        }
        Vec::from_iter(path.last().cloned().map(|name| (name, path)))
    };
    let branches = tree.split(|token| is(Some(token), ","));
    branches.filter(|tokens| !tokens.is_empty()).flat_map(branch).collect()
}

impl Crate {
    /// `source` gives the text of a module's file.
    fn read(source: &dyn Fn(&[String]) -> String) -> Self {
        let mut this = Self::default();
        this.scan(&[], source(&[]).parse().unwrap(), source);
        this
    }

    fn in_folder(folder: &Path) -> Self {
        Self::read(&|module| {
            let stem = folder.join(if module.is_empty() { "lib".into() } else { module.join("/") });
            let text = fs::read_to_string(stem.with_extension("rs"));
            text.or_else(|_| fs::read_to_string(stem.join("mod.rs"))).unwrap()
        })
    }

    fn module(&mut self, names: &[String]) -> &mut Module {
        self.0.entry(names.to_vec()).or_default()
    }

    fn scan(&mut self, here: &[String], code: TokenStream, source: &dyn Fn(&[String]) -> String) {
        self.module(here);
        let tokens = Vec::from_iter(code);
        let mut at = 0;
        while let Some(token) = tokens.get(at) {
            let before = |distance| at.checked_sub(distance).map(|index| &tokens[index]);
            let rest = &tokens[at + 1..];
            match token {
                TokenTree::Group(group) => self.scan(here, group.stream(), source),
                TokenTree::Ident(word) if word == "mod" => {
                    let child = join(here, &rest[0]);
                    let code = match &rest[1] {
                        TokenTree::Group(inline) => inline.stream(),
                        _ => source(&child).parse().unwrap(),
                    };
                    self.scan(&child, code, source);
                    at += 2;
                }
                TokenTree::Ident(word) if word == "use" && !is(rest.first(), "<") => {
                    let length = rest.iter().position(|token| is(Some(token), ";")).unwrap();
                    let is_export = is(before(1), "pub") || is(before(2), "pub");
                    for (name, path) in leaves(&[], &rest[..length]) {
                        let module = self.module(here);
                        module.paths.extend((!is_export).then(|| path.clone()));
                        module.imports.insert(name, path);
                    }
                    at += length;
                }
                // An exported macro is also a name in the root.
                TokenTree::Ident(word) if word == "macro_rules" && is_exported(&tokens[..at]) => {
                    let path = join(&[&["crate".into()], here].concat(), &rest[1]);
                    self.module(&[]).imports.insert(rest[1].to_string(), path);
                }
                TokenTree::Ident(word) => {
                    let steps = rest.chunks_exact(3).map_while(|step| match &step[2] {
                        TokenTree::Ident(name) if is(step.first(), ":") && is(step.get(1), ":") => {
                            Some(name.to_string())
                        }
                        _ => None,
                    });
                    let path = Vec::from_iter([word.to_string()].into_iter().chain(steps));
                    at += 3 * (path.len() - 1);
                    self.module(here).paths.extend((path.len() > 1).then_some(path));
                }
                _ => {}
            }
            at += 1;
        }
    }

    /// The module that defines what `path` names in `module`, unless another crate does.
    fn definer(&self, module: &[String], path: &[String]) -> Option<Names> {
        let mut here = module.to_vec();
        for (index, name) in path.iter().enumerate() {
            match name.as_str() {
                "crate" => here.clear(),
                "super" => _ = here.pop(),
                "self" => {}
                _ if self.0.contains_key(&join(&here, name)) => here.push(name.clone()),
                _ => {
                    return match self.0[&here].imports.get(name) {
                        Some(import) if import[0] != *name => {
                            self.definer(&here, &[import, &path[index + 1..]].concat())
                        }
                        _ => (index > 0).then_some(here),
                    };
                }
            }
        }
        Some(here)
    }

    /// Which children of `parent` use which others. The parent's own code counts as `self`.
    fn uses_under(&self, parent: &[String]) -> BTreeSet<(String, String)> {
        let child = |module: &[String]| {
            let below = module.strip_prefix(parent)?;
            Some(below.first().map_or("self".to_owned(), String::clone))
        };
        let uses = self.0.iter().flat_map(|(user, module)| {
            let used = module.paths.iter().filter_map(|path| self.definer(user, path));
            used.filter_map(|used| child(user).zip(child(&used)))
        });
        uses.filter(|(user, used)| user != used).collect()
    }

    /// The uses among the children of `parent` that lie on a cycle, or between two.
    fn cycles_under(&self, parent: &[String]) -> Vec<String> {
        let mut uses = self.uses_under(parent);
        loop {
            let (users, used): (BTreeSet<_>, BTreeSet<_>) = uses.iter().cloned().unzip();
            let count = uses.len();
            uses.retain(|(from, to)| used.contains(from) && users.contains(to));
            if uses.len() == count {
                return uses.iter().map(|(from, to)| format!("{from} uses {to}")).collect();
            }
        }
    }
}

/// Whether the attributes at the end of `tokens` include `#[macro_export]`.
fn is_exported(tokens: &[TokenTree]) -> bool {
    let mut attributes = tokens.rchunks_exact(2).map_while(|pair| match &pair[1] {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Bracket => Some(group.stream()),
        _ => None,
    });
    attributes.any(|attribute| attribute.to_string() == "macro_export")
}

#[test]
fn no_modules_import_one_another_in_a_cycle() {
    let mut complaints = Vec::new();
    for (folder, _) in CRATES {
        let modules = Crate::in_folder(&repository(folder));
        for parent in modules.0.keys() {
            let cycles = modules.cycles_under(parent);
            if !cycles.is_empty() {
                complaints.push(format!("{folder}/{}: {}", parent.join("/"), cycles.join(", ")));
            }
        }
    }
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

#[test]
fn each_layer_uses_only_those_below_it() {
    for (folder, layers) in CRATES.into_iter().filter(|(_, layers)| !layers.is_empty()) {
        let uses = Crate::in_folder(&repository(folder)).uses_under(&[]);
        let height = |module: &str| {
            let height = layers.iter().position(|&layer| layer == module);
            height.unwrap_or_else(|| panic!("{folder}: `{module}` is in none of {layers:?}"))
        };
        for (user, used) in &uses {
            assert!(height(user) > height(used), "{folder}: `{user}` uses `{used}`, above it");
        }
        for pair in layers.windows(2) {
            assert!(uses.contains(&(pair[1].into(), pair[0].into())), "{folder}: {pair:?}");
        }
    }
}

/// A second back end can serve the API only if that reaches the first through the seam.
#[test]
fn the_portable_api_does_not_name_the_mesh() {
    let modules = Crate::in_folder(&repository("device/src"));
    let is_under = |module: &Names, folder: &str| (module.join("/") + "/").starts_with(folder);
    let portable = modules
        .0
        .iter()
        .filter(|(name, _)| is_under(name, "api/") && !is_under(name, "api/on_chip/"));
    let mut used = portable
        .flat_map(|(name, module)| {
            module
                .paths
                .iter()
                .filter_map(|path| Some((name.clone(), modules.definer(name, path)?)))
        })
        .peekable();
    assert!(used.peek().is_some());
    assert_eq!(used.find(|(_, used)| is_under(used, "transport/mesh/")), None);
}

#[test]
fn a_cycle_is_found_however_it_is_spelt() {
    let cycles = |low: &str| {
        let root = format!(
            "pub use high::inner::Thing as Renamed;
            pub mod prelude {{ pub use crate::Renamed; }}
            mod low {{ pub struct Base; {low} }}
            mod high {{
                use crate::low::Base;
                pub mod inner {{ pub struct Thing; #[macro_export] macro_rules! shout {{ () => {{}} }} }}
            }}"
        );
        Crate::read(&|_| root.clone()).cycles_under(&[])
    };
    assert!(
        cycles("use core::cell::Cell; /* crate::high */ const A: &str = \"crate::high\";")
            .is_empty()
    );
    for low in [
        "use crate::high;",
        "use crate::{low::Base as Own, Renamed};",
        "use super::prelude::Renamed;",
        "fn f() { crate::Renamed::new() }",
        "fn f() { crate::shout!() }",
        "mod deep { fn f(_: super::super::Renamed) {} }",
        "macro_rules! make { () => { $crate::prelude::Renamed } }",
        "use crate as root; fn f(_: root::Renamed) {}",
    ] {
        assert!(cycles(low).contains(&"low uses high".to_owned()), "{low}");
    }
}
