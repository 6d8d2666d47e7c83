//! A host program: it feeds an image to the mesh, and gets the blurred one back.
//!
//! `cargo xtask run blur [IN.png [OUT.png]]` builds `device/examples/blur.rs` and passes it here.

use std::env;

use anyhow::{Context, Result, ensure};
use eshmem_host::{Job, Program};
use image::{GrayImage, Luma};

fn main() -> Result<()> {
    let mut arguments = env::args_os().skip(1);
    let program = Program::open(arguments.next().context("give the ELF file of the device half")?)?;
    let image = match arguments.next() {
        Some(path) => image::open(&path).with_context(|| path.display().to_string())?.into_luma8(),
        None => chessboard(),
    };

    let (blurred, cycles) = blur_on_mesh(Job::new(&program), &image)?;
    ensure!(blurred == blur_here(&image), "the mesh and the host disagree");
    println!("blurred {}x{} pixels in {cycles} emulated cycles", image.width(), image.height());
    if let Some(path) = arguments.next() {
        blurred.save(&path).with_context(|| path.display().to_string())?;
    }
    Ok(())
}

/// The blurred image, and the cycles that it took.
pub fn blur_on_mesh(job: Job, image: &GrayImage) -> Result<(GrayImage, u64)> {
    let (width, height) = image.dimensions();
    let pitch = width.next_multiple_of(8);
    let padded = GrayImage::from_fn(pitch, height, |x, y| image[(x.min(width - 1), y)]);

    let outcome =
        job.set("SIZE", &[width, height]).set("INPUT", &padded).collect("OUTPUT").run()?;
    ensure!(outcome.success(), "{}", outcome.diagnosis());

    let pixels: Vec<u8> = outcome.pes[0].values("OUTPUT")?;
    let blurred =
        GrayImage::from_fn(width, height, |x, y| Luma([pixels[(y * pitch + x) as usize]]));
    Ok((blurred, outcome.cycles))
}

/// The same filter, written plainly, to check the mesh against.
pub fn blur_here(image: &GrayImage) -> GrayImage {
    const TAPS: [(i32, u32); 3] = [(-1, 1), (0, 2), (1, 1)];
    let (width, height) = image.dimensions();
    let moved = |place: u32, by, end: u32| place.saturating_add_signed(by).min(end - 1);
    GrayImage::from_fn(width, height, |x, y| {
        let mut sum = 0;
        for (down, vertical) in TAPS {
            for (across, horizontal) in TAPS {
                let Luma([grey]) = image[(moved(x, across, width), moved(y, down, height))];
                sum += vertical * horizontal * u32::from(grey);
            }
        }
        Luma([((sum + 8) / 16) as u8])
    })
}

/// An image for when none is given.
pub fn chessboard() -> GrayImage {
    GrayImage::from_fn(150, 100, |x, y| {
        Luma([if (x / 10 + y / 10) % 2 == 0 { 230 } else { y as u8 }])
    })
}
