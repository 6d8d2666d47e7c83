//! Writes a timeline in Chrome's trace event format. Its microseconds are the emulated chip's.

use std::io::{self, Write};

use eshmem_contract::memory::CLOCK_HZ;
use serde_json::{Value, json};

use crate::timeline::{Span, Timeline};

/// A PE's own track, and one for each of its DMA channels.
const TRACKS_PER_PE: usize = 3;

pub fn write(out: &mut dyn Write, timeline: &Timeline, program: &str) -> io::Result<()> {
    let notes = json!({ "clock_hz": CLOCK_HZ, "merged_within_cycles": timeline.resolution });
    let process =
        json!({ "ph": "M", "pid": 1, "name": "process_name", "args": { "name": program } });
    write!(out, "{{\"displayTimeUnit\":\"ns\",\"otherData\":{notes},\"traceEvents\":[\n{process}")?;
    for (pe, track) in timeline.tracks.iter().enumerate() {
        let own = 1 + pe * TRACKS_PER_PE;
        name_track(out, own, &format!("PE {pe}"))?;
        for call in
            track.calls.chunk_by(|span, next| next.calls == 0 && !span.is_merged && !next.is_merged)
        {
            let whole = Span { end: call[call.len() - 1].end, ..call[0] };
            slice(out, own, "call", &whole, timeline)?;
            for wait in call.iter().filter(|span| span.waited != 0 && !span.is_merged) {
                event(out, own, "wait", "wait", wait, json!({}))?;
            }
        }
        for (channel, spans) in track.channels.iter().enumerate().filter(|(_, it)| !it.is_empty()) {
            name_track(out, own + 1 + channel, &format!("PE {pe} DMA {channel}"))?;
            spans
                .iter()
                .try_for_each(|span| slice(out, own + 1 + channel, "dma", span, timeline))?;
        }
    }
    writeln!(out, "\n]}}")
}

fn name_track(out: &mut dyn Write, track: usize, name: &str) -> io::Result<()> {
    let note =
        |kind, args| json!({ "ph": "M", "pid": 1, "tid": track, "name": kind, "args": args });
    let order = note("thread_sort_index", json!({ "sort_index": track }));
    write!(out, ",\n{},\n{order}", note("thread_name", json!({ "name": name })))
}

fn slice(
    out: &mut dyn Write,
    track: usize,
    category: &str,
    span: &Span,
    timeline: &Timeline,
) -> io::Result<()> {
    let label = &timeline.labels[span.label];
    let mut args = json!({ "cycles": span.end - span.start });
    if span.is_merged {
        (args["merged"], args["waited"]) = (span.calls.into(), span.waited.into());
    }
    // A channel can be started by another PE, so its owner's line says nothing.
    if category == "dma" {
        return event(out, track, category, "DMA", span, args);
    }
    args["at"] = json!(label.called_at);
    event(out, track, category, &label.name, span, args)
}

fn event(
    out: &mut dyn Write,
    track: usize,
    category: &str,
    name: &str,
    span: &Span,
    args: Value,
) -> io::Result<()> {
    // Whole nanoseconds at both ends keep nested slices nested.
    let [start, end] = [span.start, span.end]
        .map(|cycle| u128::from(cycle) * 1_000_000_000 / u128::from(CLOCK_HZ));
    let [ts, dur] = [start, end - start].map(|nanoseconds| nanoseconds as f64 / 1000.0);
    let event = json!({
        "ph": "X", "pid": 1, "tid": track, "cat": category, "name": name, "ts": ts, "dur": dur, "args": args,
    });
    write!(out, ",\n{event}")
}
