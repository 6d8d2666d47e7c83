//! Every whole program in the manual and in the device crate's rustdoc builds and runs.

use std::fs;

use crate::support::{build, job, repository, succeed};

/// The code blocks of Markdown or of doc comments, with rustdoc's hidden lines shown.
fn code_blocks(text: &str) -> Vec<String> {
    let uncommented = |line: &str| {
        let line = line.trim_start().trim_start_matches("//!").trim_start_matches("///").trim();
        format!("{}\n", line.strip_prefix("# ").unwrap_or(line))
    };
    let blocks = text.split("```").skip(1).step_by(2);
    blocks.map(|block| block.lines().skip(1).map(uncommented).collect()).collect()
}

#[test]
fn programs_in_the_docs_run() {
    let folder = tempfile::tempdir().unwrap();
    let mut count = 0;
    let roots = ["README.md", "docs", "device/src"].map(repository);
    for entry in roots.into_iter().flat_map(walkdir::WalkDir::new) {
        let page = entry.unwrap().into_path();
        if !page.extension().is_some_and(|extension| extension == "md" || extension == "rs") {
            continue;
        }
        let blocks = code_blocks(&fs::read_to_string(&page).unwrap());
        for block in blocks.iter().filter(|block| block.contains("#[eshmem::main]")) {
            let source = folder.path().join(page.file_name().unwrap()).with_extension("rs");
            fs::write(&source, block).unwrap();
            succeed(&job(&build(&source, &[])).chaos(count), &page.display().to_string());
            count += 1;
        }
    }
    assert!(count >= 4, "only {count} programs were found");
}
