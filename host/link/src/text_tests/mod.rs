//! Runs the cases in `tests/passes`. Each has this form, where `with` is optional:
//!
//! ```text
//! test what it shows
//! run PASS...
//! with size | MODE | plain | loose | rolled | paired...
//! INPUT
//! expect
//! OUTPUT, or the verifier's complaint
//! ```

mod parse;

use std::{fs, path::Path};

use crate::{
    ir::{Mode, Summary},
    machine::{Context, modes::Modes},
    pipeline::Pass,
    print::{Listing, lowercase},
    source::Source,
    verify,
};

const REWRITE: &str = "ESHMEM_REPIN";

fn folder() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/passes"))
}

/// What follows `key` on the line that starts with it.
fn words<'a>(case: &'a str, key: &str) -> Vec<&'a str> {
    let line = case.lines().find_map(|line| line.strip_prefix(key));
    line.unwrap_or_default().split_whitespace().collect()
}

fn outcome(case: &str) -> String {
    let settings = words(case, "with ");
    let mut modes = vec![Mode::Float, Mode::Integer, Mode::Truncate];
    modes.retain(|&mode| settings.contains(&lowercase(mode).as_str()));
    // Every instruction has the origin 0.
    let all_if = |word: &str| settings.contains(&word).then_some(0).into_iter().collect();
    let (plain, loose, rolled) = (all_if("plain"), all_if("loose"), all_if("rolled"));
    let context = Context {
        source: Source { eligible: [0].into(), plain, loose, rolled },
        unrolled: [(0, settings.contains(&"paired"))].into(),
        distances: [(0, 0)].into(),
        modes: Modes(modes),
        for_size: settings.contains(&"size"),
        summaries: vec![Summary::UNKNOWN; 64],
        ..Context::default()
    };
    let check = |body: &_| verify::check(body, |op| context.clobbers(op));
    let mut body =
        parse::body(&case[case.find("\nform ").expect("the input starts with `form`")..]);
    if let Err(reason) = check(&body) {
        return format!("invalid: {reason}\n");
    }
    for name in words(case, "run ") {
        let pass = Pass::ALL.iter().find(|pass| pass.name() == name).expect("the pass exists");
        if pass.run(&mut body, &context).is_err() {
            return "no room\n".into();
        }
        check(&body).unwrap_or_else(|reason| panic!("after {name}, {reason}, in:\n{case}"));
    }
    let text = Listing { body: &body, names: None }.to_string();
    assert_eq!(Listing { body: &parse::body(&text), names: None }.to_string(), text);
    text
}

#[test]
fn each_case_gives_its_expected_text() {
    let mut failures = Vec::new();
    for path in fs::read_dir(folder()).unwrap().map(|entry| entry.unwrap().path()) {
        let text = fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
        let mut rewritten = Vec::new();
        for case in format!("\n{text}").split("\ntest ").skip(1) {
            let (input, expected) = case.split_once("\nexpect\n").unwrap_or((case.trim_end(), ""));
            let found = outcome(input);
            if found != expected {
                let file = path.display();
                failures.push(format!("{file}: {input}\nexpect\n{expected}but found\n{found}"));
            }
            rewritten.push(format!("test {input}\nexpect\n{found}"));
        }
        if std::env::var_os(REWRITE).is_some() {
            fs::write(&path, rewritten.join("\n")).unwrap();
            failures.clear();
        }
    }
    let report = failures.join("\n");
    assert!(failures.is_empty(), "{report}\nif that is right, {REWRITE}=1 rewrites the files");
}

#[test]
fn every_pass_has_a_file_of_cases() {
    for pass in Pass::ALL.iter().filter(|&&pass| pass != Pass::Lift) {
        let path = folder().join(pass.name()).with_extension("ir");
        assert!(path.exists(), "write {}", path.display());
    }
}
