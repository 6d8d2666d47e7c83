//! Times an Epiphany, real or emulated, against measurements published for the Parallella.
//!
//! The published figures include their programs' overhead, such as the pointer loads of
//! unoptimised C. Each program here does the same work around the access that it measures.
//! `docs/emulator.md` names the sources.

mod bare;
mod copies;
mod mesh;
mod pipeline;

pub use bare::Bare;

use eshmem_contract::memory::{CORE_ID_SHIFT, DRAM_BASE};
use eshmem_host::{Chip, ChipError, Event, Mesh};

use Role::{Checks, Sets};
use bare::BUFFER;
use copies::{Copying, dma, dram_copy};
use pipeline::{Routine, routine};

/// The cores at 1 to 6 hops from core 0.
const PATH: [usize; 6] = [1, 2, 3, 7, 11, 15];

/// Why a benchmark gave no figure.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The chip could not be reached.
    #[error(transparent)]
    Chip(#[from] ChipError),
    /// A program is not valid assembly.
    #[error(transparent)]
    Assembly(#[from] eshmem_isa::AssemblyError),
    /// A program did not run to its end.
    #[error("a benchmark did not finish: {0:?}")]
    Unfinished(Event),
    /// The chip is not a Parallella's.
    #[error("the published measurements are of a 4x4 mesh")]
    Mesh,
}

/// A published measurement beside the chip's own, in cycles.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Figure {
    /// What is measured.
    pub name: &'static str,
    /// What others found on a Parallella.
    pub published: f64,
    /// What this chip takes.
    pub measured: f64,
    /// How far the emulator may be off, in per cent.
    pub tolerance: f64,
    /// What the published figure has been to the emulator.
    pub role: Role,
}

/// Whether agreement with a measurement says anything about the emulator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A constant or a rule of the model was chosen to fit it.
    Sets,
    /// Nothing was.
    Checks,
}

impl Figure {
    /// How far the chip is off, in per cent.
    pub fn error(&self) -> f64 {
        100.0 * (self.measured / self.published - 1.0)
    }
}

/// The least-squares slope of `values` over 0, 1, 2 and so on.
fn slope(values: &[f64]) -> f64 {
    let centred = (0..values.len()).map(|x| x as f64 - (values.len() - 1) as f64 / 2.0);
    centred.clone().zip(values).map(|(x, y)| x * y).sum::<f64>()
        / centred.map(|x| x * x).sum::<f64>()
}

/// Runs every benchmark on `chip`, resetting it before each.
pub fn figures(chip: &mut dyn Chip) -> Result<Vec<Figure>, Error> {
    if chip.mesh() != Mesh::default() {
        return Err(Error::Mesh);
    }
    let writes =
        PATH.into_iter().map(|peer| mesh::ping_pong(chip, peer)).collect::<Result<Vec<_>, _>>()?;
    let reads = [0]
        .into_iter()
        .chain(PATH)
        .map(|peer| mesh::remote_load(chip, peer))
        .collect::<Result<Vec<_>, _>>()?;
    let crowd = dram_copy(chip, Copying::StoresUp, 16)?;
    let far = Mesh::default().core_id(15) << CORE_ID_SHIFT | BUFFER;
    let polled = dma(chip, BUFFER, far, [256, 1536], &copies::library_poll())?;
    let one_core = |chip: &mut dyn Chip, copying| Ok::<_, Error>(dram_copy(chip, copying, 1)?[0]);
    let rows = [
        ("M1 ping-pong, 1 hop", 14.54, writes[0], 10, Sets),
        ("M1 ping-pong, 6 hops", 21.74, writes[5], 10, Checks),
        ("M1 ping-pong, per hop", 1.44, slope(&writes), 5, Checks),
        ("R1 10,000 remote byte loads", 310_079.0, mesh::byte_loads(chip)?, 1, Sets),
        ("M6 remote load, 0 hops", 18.0, reads[0], 10, Checks),
        ("M6 remote load, 6 hops", 36.0, reads[6], 10, Checks),
        ("M6 remote load, per hop", 3.0, slope(&reads), 5, Checks),
        ("M2 empty interval of e-lib's timer", 89.0, pipeline::library_interval(chip)?, 10, Sets),
        (
            "X0 empty interval of a reloaded timer",
            23.5,
            pipeline::reloaded_interval(chip)?,
            10,
            Sets,
        ),
        ("P4 saved by a hardware loop, per pass", 5.0, pipeline::loop_saving(chip)?, 5, Checks),
        ("P1 sum", 8.0, routine(chip, Routine::Sum)?, 3, Checks),
        ("P1 addition", 15.0, routine(chip, Routine::Add)?, 3, Checks),
        ("P1 division", 59.0, routine(chip, Routine::Divide)?, 3, Checks),
        ("P1 cosine", 45.0, routine(chip, Routine::Cosine)?, 3, Checks),
        ("P1 float to integer", 61.0, routine(chip, Routine::ToInteger)?, 3, Sets),
        ("P1 exponential", 178.1, routine(chip, Routine::Exponential)?, 3, Checks),
        ("W1 2D FFT", 592_949.0, pipeline::fft(chip)?, 3, Sets),
        ("M3 DMA of 8 bytes, and an answer", 443.0, copies::small_dma(chip)?, 10, Checks),
        ("M3 DMA to a core, polled by e-lib", 3.3, polled, 10, Sets),
        ("X1 stores to DRAM, ascending", 17.9, one_core(chip, Copying::StoresUp)?, 15, Sets),
        ("X2 stores to DRAM, descending", 32.0, one_core(chip, Copying::StoresDown)?, 15, Sets),
        ("X3 loads from DRAM", 535.0, one_core(chip, Copying::Loads)?, 15, Sets),
        ("X4 stores by 16 cores, column 0", 512.0, crowd[0], 15, Sets),
        ("X4 stores by 16 cores, column 1", 512.0, crowd[1], 15, Sets),
        ("X4 stores by 16 cores, column 2", 384.0, crowd[2], 15, Sets),
        ("X4 stores by 16 cores, column 3", 256.0, crowd[3], 15, Sets),
        ("X6 DMA to DRAM", 19.0, dma(chip, BUFFER, DRAM_BASE, [32, 256], "")?, 15, Sets),
        ("X7 DMA from DRAM", 51.2, dma(chip, DRAM_BASE, BUFFER, [32, 256], "")?, 15, Sets),
    ];
    let figure = |(name, published, measured, tolerance, role): (_, _, _, u8, _)| Figure {
        name,
        published,
        measured,
        tolerance: tolerance.into(),
        role,
    };
    Ok(rows.map(figure).into())
}
