//! A host program: it feeds an image to the mesh, and gets the blurred one back.
//!
//! `cargo xtask run blur [IN.png [OUT.png]]` builds `device/examples/blur.rs` and passes it here.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use eshmem_host::{Job, Program};

fn main() -> Result<()> {
    let mut paths = std::env::args_os().skip(1).map(PathBuf::from);
    let program = Program::open(paths.next().context("give the ELF file of the device half")?)?;
    let image = match paths.next() {
        Some(path) => Image::open(&path).with_context(|| format!("cannot read {path:?} as PNG"))?,
        None => chessboard(),
    };

    let (blurred, cycles) = blur_on_mesh(Job::new(&program), &image)?;
    ensure!(blurred == blur_here(&image), "the mesh and the host disagree");
    println!("blurred {}x{} pixels in {cycles} emulated cycles", image.width, image.height);
    if let Some(path) = paths.next() {
        blurred.save(&path).with_context(|| format!("cannot write {path:?}"))?;
    }
    Ok(())
}

/// The blurred image, and the cycles that it took.
pub fn blur_on_mesh(job: Job, image: &Image) -> Result<(Image, u64)> {
    let Image { width, height, .. } = *image;
    let pitch = width.next_multiple_of(8);
    let padded = Image::from_fn(pitch, height, |x, y| image.at(x.min(width - 1), y));

    let job = job.set("SIZE", &[width, height]).set("INPUT", &padded.pixels).collect("OUTPUT");
    let outcome = job.run()?;
    ensure!(outcome.success(), "{}", outcome.diagnosis());

    let padded = Image { pixels: outcome.pes[0].values("OUTPUT")?, ..padded };
    Ok((Image::from_fn(width, height, |x, y| padded.at(x, y)), outcome.cycles))
}

/// The same filter, written plainly, to check the mesh against.
pub fn blur_here(image: &Image) -> Image {
    const TAPS: [(i32, u32); 3] = [(-1, 1), (0, 2), (1, 1)];
    let moved = |place: u32, by, end: u32| place.saturating_add_signed(by).min(end - 1);
    Image::from_fn(image.width, image.height, |x, y| {
        let mut sum = 0;
        for (down, vertical) in TAPS {
            for (across, horizontal) in TAPS {
                let grey = image.at(moved(x, across, image.width), moved(y, down, image.height));
                sum += vertical * horizontal * u32::from(grey);
            }
        }
        ((sum + 8) / 16) as u8
    })
}

/// An image for when none is given.
pub fn chessboard() -> Image {
    Image::from_fn(150, 100, |x, y| if (x / 10 + y / 10) % 2 == 0 { 230 } else { y as u8 })
}

/// Grey pixels, row by row.
#[derive(PartialEq)]
pub struct Image {
    width: u32,
    height: u32,
    pixels: Vec<u8>,
}

impl Image {
    fn from_fn(width: u32, height: u32, grey: impl Fn(u32, u32) -> u8) -> Self {
        let pixels = (0..width * height).map(|index| grey(index % width, index / width)).collect();
        Self { width, height, pixels }
    }

    fn at(&self, x: u32, y: u32) -> u8 {
        self.pixels[(y * self.width + x) as usize]
    }

    /// Reads a PNG file. Of a colour image it keeps the green.
    pub fn open(path: &Path) -> Result<Self> {
        let mut decoder = png::Decoder::new(BufReader::new(File::open(path)?));
        decoder.set_transformations(png::Transformations::normalize_to_color8());
        let mut reader = decoder.read_info()?;
        let mut samples = vec![0; reader.output_buffer_size().context("it is too big")?];
        let png::OutputInfo { width, height, color_type, .. } = reader.next_frame(&mut samples)?;
        let pixels = samples.chunks(color_type.samples()).map(|pixel| pixel[(pixel.len() - 1) / 2]);
        Ok(Self { width, height, pixels: pixels.collect() })
    }

    /// Writes a PNG file.
    pub fn save(&self, path: &Path) -> Result<()> {
        let encoder = png::Encoder::new(File::create(path)?, self.width, self.height);
        Ok(encoder.write_header()?.write_image_data(&self.pixels)?)
    }
}
