//! The file that `eshmem run --json` writes.

use std::io::{self, Write};

use eshmem_host::{Ending, Frame, Location, Outcome, PeOutcome, PeState};
use eshmem_observer::Finding;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

/// Fields may be added within a version. Any other change raises it.
const VERSION: u32 = 1;
const MOST_FRAMES: usize = 100;

#[derive(Serialize)]
struct Run<'a> {
    version: u32,
    status: u8,
    ending: &'a str,
    ended_by: Option<usize>,
    cycles: u64,
    mesh: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    findings: Option<Vec<Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    notes: Option<Vec<Value>>,
    #[serde(serialize_with = "one_by_one")]
    pes: &'a [PeOutcome],
}

/// All PEs' variables as text at once could be a thousand copies of DRAM.
fn one_by_one<S: Serializer>(pes: &[PeOutcome], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(pes.iter().map(pe))
}

pub fn write(
    mut out: impl Write,
    outcome: &Outcome,
    status: u8,
    findings: Option<&[Finding]>,
) -> io::Result<()> {
    let (ending, ended_by) = match outcome.ending {
        Ending::Exited => ("exit", None),
        Ending::GlobalExit { pe, .. } => ("global_exit", Some(pe)),
        Ending::Panic { pe } => ("panic", Some(pe)),
        Ending::Fault { pe } => ("fault", Some(pe)),
        Ending::Stuck => ("deadlock", None),
        Ending::TimedOut => ("timeout", None),
        Ending::OutOfCycles => ("cycle_limit", None),
        Ending::Interrupted => ("interrupted", None),
        _ => ("other", None),
    };
    let result = Run {
        version: VERSION,
        status,
        ending,
        ended_by,
        cycles: outcome.cycles,
        mesh: json!({ "rows": outcome.mesh.rows(), "columns": outcome.mesh.columns() }),
        findings: findings.map(|all| listed(all, false)),
        notes: findings.map(|all| listed(all, true)),
        pes: &outcome.pes,
    };
    serde_json::to_writer_pretty(&mut out, &result)?;
    writeln!(out).and_then(|()| out.flush())
}

fn listed(findings: &[Finding], are_notes: bool) -> Vec<Value> {
    let chosen = findings.iter().filter(|it| it.kind.is_note() == are_notes);
    chosen.map(|it| json!({ "kind": it.kind.name(), "message": it.to_string() })).collect()
}

fn pe(pe: &PeOutcome) -> Value {
    let symbols = pe.variables().map(|(name, bytes)| (name.to_owned(), hex::encode(bytes).into()));
    let mut entry = json!({
        "pe": pe.pe,
        "core": pe.core,
        "exit": pe.exit(),
        "cycles": pe.counters.map(|counters| counters.cycles),
        "instructions": pe.counters.map(|counters| counters.instructions),
        "symbols": symbols.collect::<Map<_, _>>(),
    });
    match &pe.state {
        PeState::Panicked { file, line, message } => {
            entry["panic"] = json!({ "file": file, "line": line, "message": message });
        }
        PeState::Faulted { location, cause } => {
            entry["fault"] = place(location);
            entry["fault"]["cause"] = json!(cause);
        }
        PeState::Unfinished(location) => entry["unfinished"] = place(location),
        _ => {}
    }
    if pe.exit().is_none() {
        let frame =
            |it: &Frame| json!({ "function": it.function, "file": it.file, "line": it.line });
        entry["backtrace"] = pe.backtrace.outline().take(MOST_FRAMES).map(frame).collect();
    }
    entry
}

fn place(location: &Location) -> Value {
    json!({ "pc": location.pc, "symbol": location.symbol })
}
