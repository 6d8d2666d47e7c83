//! Sums the rows up as geometric means: within each family, and then across the families.

use anyhow::Result;

use super::rows::Row;
use crate::bench::plot::{self, Bar};

/// A row is listed if it takes more than this many times the baseline's cycles.
const SLOW: f64 = 1.1;

/// A row's cycles in other builds, over ours in C.
pub struct Ratios {
    pub row: Row,
    pub rust: Option<f64>,
    pub baseline: Option<f64>,
    pub best: Option<f64>,
}

fn mean(values: impl Iterator<Item = Option<f64>>) -> Option<f64> {
    let logarithms: Vec<_> = values.flatten().map(f64::ln).collect();
    let count = logarithms.len() as f64;
    (count > 0.0).then(|| (logarithms.iter().sum::<f64>() / count).exp())
}

/// The columns of the summary.
fn means(rows: &[Ratios]) -> [Option<f64>; 3] {
    [
        mean(rows.iter().map(|ratios| ratios.rust)),
        mean(rows.iter().map(|ratios| ratios.baseline)),
        mean(rows.iter().map(|ratios| ratios.best)),
    ]
}

pub fn summarise(families: &[(&str, Vec<Ratios>)]) -> Result<()> {
    let mut lines: Vec<_> = families.iter().map(|(name, rows)| (*name, means(rows))).collect();
    let overall = std::array::from_fn(|column| mean(lines.iter().map(|line| line.1[column])));
    lines.push(("all families", overall));

    println!("| Cycles over C's | Rust | Baseline | Best of the others |");
    println!("|---|---:|---:|---:|");
    let mut bars = Vec::new();
    for (family, columns) in lines {
        let cells = columns.map(|ratio| ratio.map_or(String::new(), |ratio| format!("{ratio:.2}")));
        println!("| {family} | {} |", cells.join(" | "));
        for (peer, ratio) in [("baseline", columns[1]), ("best build", columns[2])] {
            let label = format!("{family}, against the {peer}");
            bars.extend(ratio.map(|value| Bar { label, value, allowed: (0.0, 1.0) }));
        }
    }
    println!();
    if bars.is_empty() {
        return Ok(());
    }
    for Ratios { row, baseline, .. } in families.iter().flat_map(|(_, rows)| rows) {
        if let Some(ratio) = baseline.map(f64::recip).filter(|&it| it > SLOW) {
            let Row { name, pes, bytes } = row;
            println!(
                "- {name} of {bytes} B on {pes} PEs takes {ratio:.2} times the baseline's cycles"
            );
        }
    }
    let axis = "Times as fast; the band is the other library's speed";
    plot::bars("performance", "eshmem beside another library, in emulated cycles", axis, &bars)
}
