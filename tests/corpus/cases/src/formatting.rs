//! `core::fmt` on the device, floats included.

use core::{
    fmt::{Result, Write},
    hint::black_box,
};

#[derive(Debug)]
#[expect(dead_code)]
enum Reading {
    Missing,
    Pair(i8, Option<bool>),
    Named { id: u64, unit: () },
}

/// Writes the results.
pub fn run(out: &mut dyn Write) -> Result {
    let (number, text) = black_box((-48879, "größe"));
    writeln!(
        out,
        "[{number:>9}] [{number:<+9}] [{number:#012x}] [{text:*^9.3}] [{:#b}]",
        black_box(5u8)
    )?;
    let readings = [
        Reading::Missing,
        Reading::Pair(-128, Some(true)),
        Reading::Named { id: u64::MAX, unit: () },
    ];
    writeln!(out, "{0:?}\n{0:#?}", black_box(readings))?;
    for value in black_box([0.1, -1234.5678, 1e21, 5e-324, f64::NAN, 9007199254740993.0]) {
        writeln!(out, "{value:e} {value:10.3} {:?}", value as f32)?;
    }
    Ok(())
}
