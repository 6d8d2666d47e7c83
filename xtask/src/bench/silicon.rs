//! Emulated cycles against measurements published for the Parallella.

use anyhow::Result;
use eshmem_calibration::Figure;
use eshmem_emulator::{Emulator, Mesh, Options};

use super::plot::{self, Bar};

fn figures() -> Result<Vec<Figure>> {
    Ok(eshmem_calibration::figures(&mut Emulator::new(Mesh::default(), Options::default()))?)
}

fn table(figures: &[Figure]) -> String {
    let mut table = String::from(
        "| Benchmark | Role | Silicon | Emulated | Error | Allowed |\n|---|---|--:|--:|--:|--:|\n",
    );
    for figure @ Figure { name, published, measured, tolerance, role, .. } in figures {
        let error = figure.error();
        let places = if *published < 1000.0 { 2 } else { 0 };
        let cycles = format!("{published:.places$} | {measured:.places$}");
        table += &format!("| {name} | {role:?} | {cycles} | {error:+.1}% | {tolerance}% |\n");
    }
    table
}

pub fn report() -> Result<()> {
    let figures = figures()?;
    print!("{}", table(&figures));
    let bar = |figure: &Figure| Bar {
        label: figure.name.into(),
        value: figure.error(),
        allowed: (-figure.tolerance, figure.tolerance),
    };
    let bars: Vec<_> = figures.iter().map(bar).collect();
    plot::bars(
        "emulator-silicon",
        "Emulated cycles against silicon",
        "error in %, over the range allowed",
        &bars,
    )
}

#[cfg(test)]
mod tests {
    use eshmem_emulator::timing::CONSTANTS;

    use super::*;

    fn page() -> String {
        let page = std::fs::read_to_string(crate::process::root().join("docs/emulator.md"));
        page.unwrap().replace('\r', "")
    }

    #[test]
    fn the_emulator_agrees_with_silicon_as_closely_as_its_page_says() {
        let figures = figures().unwrap();
        for figure in &figures {
            assert!(
                figure.error().abs() <= figure.tolerance,
                "{}: {}",
                figure.name,
                figure.measured
            );
        }
        let table = table(&figures);
        assert!(page().contains(&table), "docs/emulator.md should have:\n{table}");
    }

    #[test]
    fn the_page_lists_every_timing_constant() {
        let row = |constant: &eshmem_emulator::timing::Constant| {
            format!(
                "| `{}` | {} | {:?} | {} |\n",
                constant.name, constant.value, constant.evidence, constant.meaning
            )
        };
        let table: String = CONSTANTS.iter().map(row).collect();
        assert!(page().contains(&table), "docs/emulator.md should have:\n{table}");
    }
}
