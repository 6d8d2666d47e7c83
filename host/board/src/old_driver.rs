//! The driver of eSDK 2014.11 and 2015.1, which only maps memory.
//!
//! Each release has its own FPGA design, and an access to the other's registers can hang the
//! board. So the design is taken from the eSDK's description of the board, and never guessed.

use std::path::PathBuf;
use std::time::Duration;

use eshmem_chip::Mesh;
use eshmem_contract::memory::CORE_ID_SHIFT;

use crate::kernel::{Device, Kernel};
use crate::{BoardError, driver};

const DEFAULT_DESCRIPTION: &str = "/opt/adapteva/esdk/bsps/current/platform.hdf";
const PAGE_SIZE: u32 = 0x1000;

const CONFIG_2014: u32 = 0x808F_0F00;
const RESET_2014: u32 = CONFIG_2014 + 4;

const BASE_2015: u32 = 0x7000_0000;
const RESET_2015: u32 = BASE_2015 + 0x40;
const TRANSMIT: u32 = BASE_2015 + 0x44;
const RECEIVE: u32 = BASE_2015 + 0x48;
const CLOCK: u32 = BASE_2015 + 0x4C;
const FULL_SPEED: u32 = 7;

/// A link of the chip: the index of the core in front of its registers, and the control mode
/// that carries a write through that core.
type Link = (usize, u32);
const NORTH: Link = (2, 0b0001);
const EAST: Link = (11, 0b0101);
const SOUTH: Link = (14, 0b1001);
const WEST: Link = (8, 0b1101);
const LINK_CLOCK: u32 = 0xF_0300;
const QUARTER_SPEED: u32 = 1;
const LINK_TRANSMIT: u32 = 0xF_0304;
const LINK_RECEIVE: u32 = 0xF_0308;
const LINK_OFF: u32 = 0xFFF;

/// What the eSDK's `platform.hdf` says.
pub struct Description {
    pub mesh: Mesh,
    pub dram_offset: u32,
    pub fpga: Fpga,
}

#[derive(Clone, Copy)]
pub enum Fpga {
    Of2014,
    Of2015,
}

impl Description {
    pub fn read(kernel: &dyn Kernel) -> Result<Self, BoardError> {
        let path = std::env::var_os("EPIPHANY_HDF").unwrap_or(DEFAULT_DESCRIPTION.into());
        let path = PathBuf::from(path);
        let unsupported = |what| BoardError::Unsupported(format!("{} {what}", path.display()));
        let bytes = kernel.read(&path);
        let bytes =
            bytes.map_err(|source| BoardError::NoDescription { path: path.clone(), source })?;
        let text = String::from_utf8_lossy(&bytes);
        let value = |key: &str| {
            text.trim_start_matches('\u{feff}').lines().find_map(|line| {
                let mut words = line.split_whitespace();
                words.next().filter(|&word| word == key).and(words.next())
            })
        };
        let number = |key: &str| {
            let parse = |word: &str| match word.strip_prefix("0x") {
                Some(digits) => u32::from_str_radix(digits, 16).ok(),
                None => word.parse().ok(),
            };
            value(key)
                .and_then(parse)
                .ok_or_else(|| unsupported(format!("gives no number for {key}")))
        };

        let fpga = match number("ESYS_REGS_BASE")? {
            CONFIG_2014 => Fpga::Of2014,
            BASE_2015 => Fpga::Of2015,
            base => return Err(unsupported(format!("names unknown FPGA registers at {base:#x}"))),
        };
        if number("NUM_CHIPS")? != 1 {
            return Err(unsupported("names more than one chip".to_owned()));
        }
        let first_core = u64::from(number("CHIP_ROW")?) * 64 + u64::from(number("CHIP_COL")?);
        let mesh = driver::mesh(value("CHIP") == Some("E16G301"), (1, 1), first_core)?;
        let (address, size) = (number("EMEM_EPI_BASE")?, number("EMEM_SIZE")?);
        driver::check_dram(driver::holds_dram(address.into(), size.into()))?;
        Ok(Self { mesh, dram_offset: number("EMEM_BASE_ADDRESS")?, fpga })
    }
}

impl Fpga {
    pub fn reset(
        self,
        kernel: &dyn Kernel,
        device: &dyn Device,
        mesh: Mesh,
    ) -> Result<(), BoardError> {
        for (address, value) in self.reset_steps(mesh) {
            let page = device.map(address & !(PAGE_SIZE - 1), PAGE_SIZE);
            let mut page = page.map_err(BoardError::driver("map the FPGA's registers"))?;
            let silent = |_| BoardError::ResetFailed(format!("bus error at {address:#010x}"));
            page.write(address % PAGE_SIZE, value).map_err(silent)?;
            kernel.pause(Duration::from_millis(if address == RESET_2014 { 200 } else { 1 }));
        }
        Ok(())
    }

    /// The addresses to write, with their values.
    fn reset_steps(self, mesh: Mesh) -> Vec<(u32, u32)> {
        let write_link = |(core, mode): Link, register: u32, value| {
            let (switch, through, normal) = match self {
                Self::Of2014 => (CONFIG_2014, mode << 28, 0),
                Self::Of2015 => (TRANSMIT, mode << 4 | 1, 1),
            };
            let address = mesh.core_id(core) << CORE_ID_SHIFT | register;
            [(switch, through), (address, value), (switch, normal)]
        };
        let mut steps = match self {
            Self::Of2014 => vec![(RESET_2014, 0)],
            // The clock stands still while the reset ends, for the chip's set-up and hold times.
            Self::Of2015 => vec![
                (RESET_2015, 1),
                (TRANSMIT, 0),
                (RECEIVE, 0),
                (CLOCK, FULL_SPEED),
                (CLOCK, 0),
                (RESET_2015, 0),
                (CLOCK, FULL_SPEED),
                (TRANSMIT, 1),
                (RECEIVE, 1),
            ],
        };
        steps.extend(write_link(EAST, LINK_CLOCK, QUARTER_SPEED));
        if let Self::Of2015 = self {
            // Links that lead nowhere only make heat.
            for link in [NORTH, SOUTH, WEST] {
                steps.extend(write_link(link, LINK_TRANSMIT, LINK_OFF));
                steps.extend(write_link(link, LINK_RECEIVE, LINK_OFF));
            }
        }
        steps
    }
}
