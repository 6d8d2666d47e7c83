//! Finds the driver, asks it what the board is, and has the chip reset.

use std::io::{self, ErrorKind};
use std::path::Path;

use bytemuck::Pod;
use eshmem_chip::Mesh;
use eshmem_contract::memory::{DRAM_BASE, DRAM_SIZE};

use crate::BoardError;
use crate::ioctl::{self, LinkInfo, Mappings};
use crate::kernel::{Device, Kernel};
use crate::old_driver::{Description, Fpga};

const CURRENT_NODE: &str = "/dev/epiphany/elink0";
const OLD_NODE: &str = "/dev/epiphany";

/// The open and locked device node. The current driver powers the chip only while it is open.
pub struct Driver {
    pub device: Box<dyn Device>,
    pub mesh: Mesh,
    /// Where in the node shared DRAM is.
    pub dram_offset: u32,
    /// With the old driver, which leaves the reset to its users.
    fpga: Option<Fpga>,
}

impl Driver {
    pub fn open(kernel: &dyn Kernel) -> Result<Self, BoardError> {
        match open_node(kernel, CURRENT_NODE) {
            Err(BoardError::NoDevice) => {
                let device = open_node(kernel, OLD_NODE)?;
                let Description { mesh, dram_offset, fpga } = Description::read(kernel)?;
                Ok(Self { device, mesh, dram_offset, fpga: Some(fpga) })
            }
            device => {
                let device = device?;
                Ok(Self { mesh: probe(&*device)?, device, dram_offset: DRAM_BASE, fpga: None })
            }
        }
    }

    pub fn reset(&self, kernel: &dyn Kernel) -> Result<(), BoardError> {
        match self.fpga {
            Some(fpga) => fpga.reset(kernel, &*self.device, self.mesh),
            None => self.device.ioctl(ioctl::RESET, &mut []).map_err(|error| match error.kind() {
                ErrorKind::PermissionDenied => BoardError::TooHot,
                _ => BoardError::ResetFailed(error.to_string()),
            }),
        }
    }

    pub fn node(&self) -> &'static Path {
        Path::new(if self.fpga.is_some() { OLD_NODE } else { CURRENT_NODE })
    }

    pub fn releases(&self) -> &'static str {
        match self.fpga {
            None => "eSDK 2016.3 or later",
            Some(Fpga::Of2015) => "eSDK 2015.1",
            Some(Fpga::Of2014) => "eSDK 2014.11",
        }
    }

    /// Whether the thermal daemon has switched the chip off. This request changes nothing, and
    /// the driver refuses it only then.
    pub fn is_too_hot(&self) -> bool {
        let is_refusal = |error: io::Error| error.kind() == ErrorKind::PermissionDenied;
        self.fpga.is_none()
            && self.device.ioctl(ioctl::MAILBOX_COUNT, &mut []).is_err_and(is_refusal)
    }
}

fn open_node(kernel: &dyn Kernel, node: &'static str) -> Result<Box<dyn Device>, BoardError> {
    let device = kernel.open(Path::new(node)).map_err(|error| match error.raw_os_error() {
        Some(libc::ENOENT | libc::ENOTDIR | libc::EISDIR | libc::ENXIO | libc::ENODEV) => {
            BoardError::NoDevice
        }
        Some(libc::EACCES | libc::EPERM) => BoardError::NoPermission(node),
        // The first open powers the chip and resets it.
        Some(libc::EIO) => BoardError::ResetFailed(error.to_string()),
        _ => BoardError::driver("open its device")(error),
    })?;
    device.lock().map_err(|error| match error.kind() {
        ErrorKind::WouldBlock => BoardError::Busy,
        _ => BoardError::driver("lock its device")(error),
    })?;
    log::debug!("opened {node}");
    Ok(device)
}

fn probe(device: &dyn Device) -> Result<Mesh, BoardError> {
    let LinkInfo { connection, array, .. } = ask(device, ioctl::ELINK_PROBE)?;
    if connection != ioctl::CONNECTED_TO_ARRAY {
        return Err(BoardError::Unsupported("its eLink leads to no chip".to_owned()));
    }
    let Mappings { count, regions } = ask(device, ioctl::GET_MAPPINGS)?;
    let mut regions = regions.iter().take(count as usize);
    check_dram(regions.any(|region| holds_dram(region.mesh_address, region.size)))?;
    let chips = (array.chip_rows, array.chip_columns);
    mesh(array.chip_type == ioctl::E16G301, chips, array.first_core)
}

fn ask<T: Pod>(device: &dyn Device, request: u32) -> Result<T, BoardError> {
    let mut answer = T::zeroed();
    let asked = device.ioctl(request, bytemuck::bytes_of_mut(&mut answer));
    asked.map(|()| answer).map_err(BoardError::driver("describe the board"))
}

/// Whether memory that the cores see at `address` is the shared DRAM that programs are linked for.
pub fn holds_dram(address: u64, size: u64) -> bool {
    address == DRAM_BASE.into() && size >= DRAM_SIZE.into()
}

pub fn check_dram(is_present: bool) -> Result<(), BoardError> {
    let missing = || format!("it has no {} MiB of shared DRAM at {DRAM_BASE:#x}", DRAM_SIZE >> 20);
    is_present.then_some(()).ok_or_else(|| BoardError::Unsupported(missing()))
}

/// The mesh of these rows and columns of chips, if programs can run on it.
pub fn mesh(is_e16: bool, chips: (u64, u64), first_core: u64) -> Result<Mesh, BoardError> {
    if !is_e16 {
        return Err(BoardError::Unsupported("its chip is not the 16-core E16G301".to_owned()));
    }
    let cores = |chips: u64| u32::try_from(chips.saturating_mul(4)).unwrap_or(u32::MAX);
    let (rows, columns) = (cores(chips.0), cores(chips.1));
    let mesh = Mesh::new(rows, columns).ok().filter(|mesh| first_core == mesh.core_id(0).into());
    let odd = || format!("it has {rows}x{columns} cores from {first_core:#x}, not from 0x808");
    mesh.ok_or_else(|| BoardError::Unsupported(odd()))
}
