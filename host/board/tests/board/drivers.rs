//! What each driver is asked, and that programs run on each.

use std::mem::offset_of;

use eshmem_board::ioctl::{self, ArrayInfo, LinkInfo, Mappings};
use eshmem_contract::mailbox::{Request, Stream};
use eshmem_host::{Chip, Job, Mesh};

use crate::elf::{self, Elf};
use crate::parallella::Call::{Configure, Ioctl};
use crate::parallella::{self as driver, FPGA_2014, FPGA_2015, Parallella};

/// Prints the same text from the same TRAP three times, and exits with 7.
pub fn chatter() -> Job {
    let print = elf::write(Stream::Out, "again\n");
    let exit = elf::request(Request::Exit, "7", "0", "0");
    let text =
        format!("mov r20, #3\n more:\n {print}\n sub r20, r20, #1\n bne more\n {exit}\n idle");
    Job::new(&Elf::ours(&text).program()).max_cycles(100_000_000)
}

#[test]
fn requests_and_structures_are_those_of_arm() {
    assert_eq!(
        [ioctl::RESET, ioctl::ELINK_PROBE, ioctl::GET_MAPPINGS, ioctl::MAILBOX_COUNT],
        [driver::RESET, driver::ELINK_PROBE, driver::GET_MAPPINGS, driver::MAILBOX_COUNT]
    );
    let sizes = [size_of::<LinkInfo>(), size_of::<ArrayInfo>(), size_of::<Mappings>()];
    assert_eq!(sizes, [136, 112, 4104]);
    assert_eq!([offset_of!(LinkInfo, connection), offset_of!(LinkInfo, array)], [16, 24]);
    assert_eq!([offset_of!(ArrayInfo, chip_type), offset_of!(ArrayInfo, chip_columns)], [8, 24]);
    assert_eq!(offset_of!(Mappings, regions), 8);
}

fn calls_of_a_run(parallella: Parallella) -> Vec<driver::Call> {
    let (outcome, stdout) = parallella.run(&chatter().pes(3));
    assert_eq!((outcome.unwrap().status(), stdout), (7, "again\n".repeat(9)));
    assert!(parallella.is_all_halted());
    parallella.state().calls.clone()
}

#[test]
fn the_current_driver_describes_and_resets_the_chip() {
    let requests = [driver::ELINK_PROBE, driver::GET_MAPPINGS, driver::RESET];
    assert_eq!(calls_of_a_run(Parallella::new()), requests.map(Ioctl));
}

#[test]
fn the_fpga_of_2014_is_reset_through_its_registers() {
    let writes = [(0x808F_0F04, 0), (0x808F_0F00, 0x5000_0000), (0x88BF_0300, 1), (0x808F_0F00, 0)];
    let expected = writes.map(|(address, value)| Configure(address, value));
    assert_eq!(calls_of_a_run(Parallella::with_old_driver(FPGA_2014)), expected);
}

#[test]
fn the_fpga_of_2015_is_reset_through_its_registers() {
    let fpga = |(offset, value): (u32, u32)| Configure(0x7000_0000 + offset, value);
    let reset = [(0x40, 1), (0x44, 0), (0x48, 0), (0x4C, 7), (0x4C, 0), (0x40, 0), (0x4C, 7)];
    let mut expected: Vec<_> = reset.into_iter().chain([(0x44, 1), (0x48, 1)]).map(fpga).collect();
    let mut link = |mode, address, value| {
        expected.extend([fpga((0x44, mode)), Configure(address, value), fpga((0x44, 1))]);
    };
    link(0x51, 0x88BF_0300, 1);
    for (mode, address) in [(0x11, 0x80AF_0304), (0x91, 0x8CAF_0304), (0xD1, 0x888F_0304)] {
        link(mode, address, 0xFFF);
        link(mode, address + 4, 0xFFF);
    }
    assert_eq!(calls_of_a_run(Parallella::with_old_driver(FPGA_2015)), expected);
}

#[test]
fn the_mesh_is_the_one_that_the_driver_describes() {
    let two_chips = Parallella::new().with(|state| state.link[6] = 2);
    assert_eq!(two_chips.board().unwrap().mesh(), Mesh::new(4, 8).unwrap());
}

#[test]
fn every_alignment_reads_back_and_spares_its_neighbours() {
    let mut board = Parallella::new().board().unwrap();
    board.reset().unwrap();
    for base in [0x8080_0000, 0x8CB0_7FF0, 0x8E00_0000, 0x8FFF_FFF0] {
        for (start, end) in (0..=16).flat_map(|end| (0..end).map(move |start| (start, end))) {
            let mut expected = [0xEE; 16];
            board.write(base, &expected).unwrap();
            (start..end).for_each(|index| expected[index] = index as u8);
            board.write(base + start as u32, &expected[start..end]).unwrap();

            let mut found = [0; 16];
            board.read(base, &mut found[..start]).unwrap();
            board.read(base + start as u32, &mut found[start..]).unwrap();
            assert_eq!(found, expected);
        }
    }
}
