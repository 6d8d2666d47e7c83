//! Runs rustc and cargo, and relays what they say to standard error.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, IsTerminal};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::diagnostic::Diagnostic;
use cargo_metadata::{Artifact, Message};

use super::linker::{ERROR_MARK, LINKER_LINT};

/// Runs a cargo build with `last_arguments` at the end, and returns what it built.
pub fn run_cargo(cargo: &mut Command, last_arguments: &[OsString]) -> Result<Vec<Artifact>> {
    let format = if io::stderr().is_terminal() { "json-diagnostic-rendered-ansi" } else { "json" };
    cargo.args(["--message-format", format]).args(last_arguments);
    log::debug!("running {cargo:?}");
    let mut child = cargo.stdout(Stdio::piped()).spawn().context("cannot start cargo")?;
    let mut relay = Relay::default();
    let mut artifacts = Vec::new();
    for message in Message::parse_stream(BufReader::new(child.stdout.take().context("no pipe")?)) {
        match message? {
            Message::CompilerMessage(message) => relay.show(message.message),
            Message::CompilerArtifact(artifact) => artifacts.push(artifact),
            _ => {}
        }
    }
    relay.finish(child.wait()?.success()).map(|()| artifacts)
}

/// Runs rustc on `source`.
pub fn run_rustc(rustc: &mut Command, source: &Path) -> Result<()> {
    rustc.arg("--error-format=json");
    if io::stderr().is_terminal() {
        rustc.arg("--json=diagnostic-rendered-ansi");
    }
    rustc.arg("--").arg(source);
    log::debug!("running {rustc:?}");
    let mut child = rustc.stderr(Stdio::piped()).spawn().context("cannot start rustc")?;
    let mut relay = Relay::default();
    for line in BufReader::new(child.stderr.take().context("no pipe")?).lines() {
        let line = line?;
        match serde_json::from_str(&line) {
            Ok(diagnostic) => relay.show(diagnostic),
            Err(_) => eprintln!("{line}"),
        }
    }
    relay.finish(child.wait()?.success())
}

#[derive(Default)]
struct Relay {
    link_error: Option<String>,
    /// rustc counts that as a warning.
    has_linker_printed: bool,
}

impl Relay {
    fn show(&mut self, diagnostic: Diagnostic) {
        // rustc buries the link stage's error under the whole linker command line.
        let is_count = diagnostic.message.ends_with(" emitted");
        let mut notes = diagnostic.children.iter();
        if let Some((printed, error)) = notes.find_map(|note| note.message.split_once(ERROR_MARK)) {
            eprint!("{printed}");
            self.link_error = Some(error.trim_end().to_owned());
        } else if diagnostic.code.is_some_and(|code| code.code == LINKER_LINT) {
            self.has_linker_printed = true;
            eprintln!("{}", diagnostic.message.trim_start_matches("linker stderr: ").trim_end());
        } else if self.link_error.is_none() && !(self.has_linker_printed && is_count) {
            eprint!("{}", diagnostic.rendered.unwrap_or(diagnostic.message));
        }
    }

    fn finish(self, succeeded: bool) -> Result<()> {
        if let Some(error) = self.link_error {
            bail!(error);
        }
        ensure!(succeeded, "the build failed, for the reasons above");
        Ok(())
    }
}
