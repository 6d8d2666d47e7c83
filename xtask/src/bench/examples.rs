//! The numeric examples, which time themselves.

use anyhow::{Context, Result};

use super::messages::run;

pub fn report() -> Result<()> {
    println!("| Example | Job | Emulated cycles | Bytes of code and data |\n|---|---|--:|--:|");
    for name in ["cannon", "fft", "nbody"] {
        let (bytes, printed) = run(&format!("device/examples/{name}.rs"), 16)?;
        let figure = printed.split_once(" cycles").and_then(|(start, _)| start.split_once(": "));
        let (job, cycles) = figure.with_context(|| format!("{name} printed no cycles"))?;
        println!("| `{name}` | {job} | {cycles} | {bytes} |");
    }
    Ok(())
}
