//! Bar charts, as SVG files in `docs`.

use anyhow::Result;
use plotters::prelude::*;

use crate::process::root;

const WIDTH: u32 = 760;
const ROW_HEIGHT: u32 = 24;
const BAR: RGBColor = RGBColor(0x2F, 0x6F, 0xB5);
const ALLOWED: RGBColor = RGBColor(0xDF, 0xE5, 0xEC);

/// A value, drawn over the range that its target allows.
pub struct Bar {
    pub label: String,
    pub value: f64,
    pub allowed: (f64, f64),
}

/// Writes `docs/NAME.svg`, with the bars from top to bottom.
pub fn bars(name: &str, title: &str, axis: &str, bars: &[Bar]) -> Result<()> {
    let path = root().join("docs").join(name).with_extension("svg");
    let area =
        SVGBackend::new(&path, (WIDTH, 100 + ROW_HEIGHT * bars.len() as u32)).into_drawing_area();
    area.fill(&WHITE)?;
    let ends = || bars.iter().flat_map(|bar| [bar.value, bar.allowed.0, bar.allowed.1]);
    let span = 1.1 * ends().fold(0.0, f64::min)..1.1 * ends().fold(0.0, f64::max);
    let last = bars.len() - 1;
    let mut chart = ChartBuilder::on(&area)
        .caption(title, ("sans-serif", 20))
        .margin(10)
        .x_label_area_size(45)
        .y_label_area_size(340)
        .build_cartesian_2d(span, (0..last).into_segmented())?;
    let label = |row: &SegmentValue<usize>| match row {
        SegmentValue::CenterOf(row) => bars[last - row].label.clone(),
        _ => String::new(),
    };
    let mut mesh = chart.configure_mesh();
    mesh.disable_mesh()
        .label_style(("sans-serif", 15))
        .x_desc(axis)
        .x_label_formatter(&|x| format!("{x}"));
    mesh.y_labels(bars.len()).y_label_formatter(&label).draw()?;
    for (row, bar) in bars.iter().rev().enumerate() {
        for ((from, to), colour, margin) in [(bar.allowed, ALLOWED, 2), ((0.0, bar.value), BAR, 6)]
        {
            let corners = [(from, SegmentValue::Exact(row)), (to, SegmentValue::Exact(row + 1))];
            let mut rectangle = Rectangle::new(corners, colour.filled());
            rectangle.set_margin(margin, margin, 0, 0);
            chart.draw_series([rectangle])?;
        }
    }
    area.present()?;
    println!("\nPlotted in docs/{name}.svg\n");
    Ok(())
}
