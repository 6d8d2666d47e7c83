//! Puts programs and their input on a chip. No core starts before all are loaded, since the
//! first thing that one does may be to write to another.

mod agreement;
mod queue;

use std::mem::offset_of;

use eshmem_contract::launch::{self, Launch};
use eshmem_contract::memory::{CORE_ID_SHIFT, DRAM_BASE, SRAM_SIZE};
use eshmem_contract::queue::Header;
use eshmem_isa::Register;
pub(crate) use queue::Queue;

use crate::memory::{self, Core, Region, little_endian};
use crate::program::{Runtime, Segment};
use crate::{Chip, ChipError, Contents, Error, Mesh, Program, Symbol};

/// The names of the eSDK's configuration sections. `legacy.ldf` uses the second of each.
const WORKGROUP_SECTIONS: &[&str] = &["workgroup_cfg", "workgroup_config"];
const EXTERNAL_MEMORY_SECTIONS: &[&str] = &["ext_mem_cfg", "external_mem_config"];
const LOADER_SECTIONS: &[&str] = &["loader_cfg"];

/// Where everything of a job goes. Making it finds each mistake before the chip is touched.
pub(crate) struct Plan<'a> {
    /// Each PE's.
    programs: Vec<&'a Program>,
    argv: Vec<Argv>,
    pub queues: Vec<Vec<Queue>>,
    /// The first byte of DRAM that is left to the programs.
    dram_free: u32,
}

impl<'a> Plan<'a> {
    /// `pes` has each PE's program and arguments.
    pub fn new(mesh: Mesh, pes: Vec<(&'a Program, &[String])>) -> Result<Self, Error> {
        let programs: Vec<_> = pes.iter().map(|&(program, _)| program).collect();
        let distinct = distinct(&programs);
        distinct.iter().try_for_each(|program| check(program, mesh, pes.len()))?;
        agreement::check(&distinct)?;
        if distinct.iter().all(|program| program.image.runtime.is_none())
            && let Some((program, _)) = pes.iter().find(|(_, arguments)| !arguments.is_empty())
        {
            return Err(Error::ArgumentsNotTaken { name: program.name().to_owned() });
        }

        let mut free = u64::from(end_of_dram_image(&distinct).next_multiple_of(8));
        let argv = pes.iter().map(|&(program, arguments)| Argv::new(program, arguments, &mut free));
        let argv = argv.collect::<Result<_, _>>()?;
        let first_ring = free;
        let queues = programs.iter().map(|program| Queue::allocate_all(program, &mut free));
        let queues = queues.collect::<Result<_, _>>()?;
        if free > Region::Dram.end().into() {
            let (needed, free) = (free - first_ring, Region::Dram.end() - first_ring as u32);
            return Err(Error::NoRoomForQueues { pes: pes.len(), needed, free });
        }
        Ok(Self { programs, argv, queues, dram_free: free as u32 })
    }

    /// Resets the chip and loads every PE.
    pub fn load_all(&self, chip: &mut dyn Chip) -> Result<(), Error> {
        chip.reset()?;
        (0..self.programs.len()).try_for_each(|index| self.load_core(&mut Core { chip, index }))?;
        load_shared_segments(chip, &distinct(&self.programs))
    }

    pub fn load_one(&self, chip: &mut dyn Chip, index: usize) -> Result<(), Error> {
        self.load_core(&mut Core { chip, index })?;
        load_shared_segments(chip, &[self.programs[index]])
    }

    fn load_core(&self, core: &mut Core) -> Result<(), ChipError> {
        let program = self.programs[core.index];
        core.write(0, &sram_image(program))?;
        match &program.image.runtime {
            Some(runtime) => self.write_launch(core, runtime),
            None => {
                // The eSDK's loader and Adapteva's simulator do this, and programs count on it.
                core.write(Register::new(0).offset(), &[0; 4 * 64])?;
                write_esdk_configuration(core, program, self.programs.len())
            }
        }
    }

    fn write_launch(&self, core: &mut Core, runtime: &Runtime) -> Result<(), ChipError> {
        let (mesh, argv, pes) = (core.chip.mesh(), &self.argv[core.index], self.programs.len());
        let launch = Launch {
            pe: core.index as u32,
            pe_count: pes as u32,
            columns: mesh.columns(),
            argument_count: argv.count,
            arguments: argv.address,
            dram_free: self.dram_free,
        };
        let Launch { pe, pe_count, columns, argument_count, arguments, dram_free } = launch;
        let words = [pe, pe_count, columns, argument_count, arguments, dram_free];
        core.write(launch::ADDRESS, &little_endian(words))?;
        for queue in &self.queues[core.index] {
            core.write(queue.header + offset_of!(Header, ring) as u32, &queue.ring.to_le_bytes())?;
        }
        let bases = (0..pes).map(|pe| mesh.core_id(pe) << CORE_ID_SHIFT);
        core.write(runtime.pe_table, &little_endian(bases))?;
        core.write(argv.address, &argv.bytes)
    }
}

fn distinct<'a>(programs: &[&'a Program]) -> Vec<&'a Program> {
    let mut distinct: Vec<&Program> = Vec::new();
    for program in programs {
        if !distinct.iter().any(|known| known.is(program)) {
            distinct.push(program);
        }
    }
    distinct
}

fn end_of_dram_image(programs: &[&Program]) -> u32 {
    let runtimes = programs.iter().filter_map(|program| program.image.runtime.as_ref());
    let segments = programs.iter().flat_map(|program| &program.image.segments);
    let in_dram = segments.filter(|segment| Region::of(segment.address) == Region::Dram);
    let ends = in_dram.map(|segment| segment.address + segment.size);
    ends.chain(runtimes.map(|runtime| runtime.dram_free)).fold(DRAM_BASE, u32::max)
}

fn check(program: &Program, mesh: Mesh, pes: usize) -> Result<(), Error> {
    let is_outside = |s: &&Segment| !memory::is_mapped(mesh, s.address, s.size.into());
    if let Some(segment) = program.image.segments.iter().find(is_outside) {
        return Err(Error::OutsideMesh { name: program.name().into(), address: segment.address });
    }
    let needed = launch::PE_STATE_SIZE as usize * pes;
    match program.footprint().heap {
        Some(free) if needed > free as usize => Err(Error::NoRoomForPeTable { pes, needed, free }),
        _ => Ok(()),
    }
}

/// The variable called `name`, if the host can reach it.
pub(crate) fn variable<'a>(
    program: &'a Program,
    mesh: Mesh,
    name: &str,
) -> Result<&'a Symbol, Error> {
    let symbol = program.variable(name)?;
    let is_mapped = memory::is_mapped(mesh, symbol.address, symbol.size.into());
    if is_mapped { Ok(symbol) } else { Err(Error::NotAVariable { name: name.to_owned() }) }
}

/// Where `length` bytes of input for the variable called `name` go.
pub(crate) fn input_address(
    program: &Program,
    mesh: Mesh,
    name: &str,
    length: usize,
) -> Result<u32, Error> {
    let &Symbol { address, size, .. } = variable(program, mesh, name)?;
    // Upstream newlib's start-up code, the one with this label, always clears `.bss`.
    let is_cleared = program.symbols().iter().any(|symbol| symbol.name == "_external_start")
        && program.sections().iter().any(|s| s.contents == Contents::Zeroed && s.contains(address));
    if length > size as usize {
        Err(Error::DataTooBig { name: name.to_owned(), given: length, size })
    } else if is_cleared {
        Err(Error::ClearedAtStart { name: name.to_owned() })
    } else {
        Ok(address)
    }
}

fn sram_image(program: &Program) -> Vec<u8> {
    let mut sram = vec![0; SRAM_SIZE as usize];
    for segment in program.image.segments.iter().filter(|s| is_local(s)) {
        let bytes = &program.image.file[segment.bytes.clone()];
        sram[segment.address as usize..][..bytes.len()].copy_from_slice(bytes);
    }
    sram
}

fn is_local(segment: &Segment) -> bool {
    Region::of(segment.address) == Region::Local
}

/// Loads what has a global address, once for each program.
fn load_shared_segments(chip: &mut dyn Chip, programs: &[&Program]) -> Result<(), Error> {
    let segments = || {
        programs.iter().flat_map(|program| {
            program.image.segments.iter().filter(|s| !is_local(s)).map(move |segment| {
                let mut bytes = program.image.file[segment.bytes.clone()].to_vec();
                bytes.resize(segment.size as usize, 0);
                (program, segment.address, bytes)
            })
        })
    };
    for (_, address, bytes) in segments() {
        chip.write(address, &bytes)?;
    }
    // Reading back shows whether a later program has overwritten an earlier one.
    for (program, address, bytes) in segments().take_while(|_| programs.len() > 1) {
        let mut loaded = vec![0; bytes.len()];
        chip.read(address, &mut loaded)?;
        if let Some(offset) = bytes.iter().zip(&loaded).position(|(ours, found)| ours != found) {
            let (name, address) = (program.name().into(), address + offset as u32);
            return Err(Error::ProgramsOverlap { name, address });
        }
    }
    Ok(())
}

/// C's `argv`, and then the strings that it points to. C may change both, so each PE has a copy.
#[derive(Default)]
struct Argv {
    address: u32,
    count: u32,
    bytes: Vec<u8>,
}

impl Argv {
    /// It takes DRAM from `free` up.
    fn new(program: &Program, arguments: &[String], free: &mut u64) -> Result<Self, Error> {
        if program.image.runtime.is_none() {
            return Ok(Self::default());
        }
        let (address, count) = (*free as u32, 1 + arguments.len());
        let (mut pointers, mut strings) = (Vec::new(), Vec::new());
        for argument in [program.name()].into_iter().chain(arguments.iter().map(String::as_str)) {
            pointers.push(address.wrapping_add((4 * (count + 1) + strings.len()) as u32));
            strings.extend(argument.bytes().chain([0]));
        }
        let mut bytes = [little_endian(pointers.into_iter().chain([0])), strings].concat();
        bytes.resize(bytes.len().next_multiple_of(8), 0);
        *free += bytes.len() as u64;
        if *free > Region::Dram.end().into() {
            return Err(Error::NoRoomForArguments);
        }
        Ok(Self { address, count: count as u32, bytes })
    }
}

/// Fills in the blocks that the eSDK's loader would, in a program that has them. The workgroup
/// is the smallest rectangle around the PEs.
fn write_esdk_configuration(
    core: &mut Core,
    program: &Program,
    pes: usize,
) -> Result<(), ChipError> {
    const WORKGROUP_OBJECT: u32 = 3;
    const EXTERNAL_MEMORY_OBJECT: u32 = 5;
    const E16G301: u32 = 0;
    const PADDING: u32 = 0xDEAD_BEEF;
    const BSS_IS_CLEARED: u32 = 1;

    let mesh = core.chip.mesh();
    let (first, pe, pes) = (mesh.core_id(0), core.index as u32, pes as u32);
    let columns = mesh.columns().min(pes);
    let (rows, row, column) = (pes.div_ceil(columns), pe / columns, pe % columns);
    let (top, left) = (first / 64, first % 64);
    let workgroup =
        [WORKGROUP_OBJECT, E16G301, first, top, left, rows, columns, row, column, PADDING];
    let blocks = [
        (WORKGROUP_SECTIONS, little_endian(workgroup)),
        (EXTERNAL_MEMORY_SECTIONS, little_endian([EXTERNAL_MEMORY_OBJECT, DRAM_BASE])),
        (LOADER_SECTIONS, little_endian([BSS_IS_CLEARED, 0, 0, 0])),
    ];
    for (names, bytes) in blocks {
        let Some(section) = program.section(names) else { continue };
        let length = bytes.len().min(section.size as usize);
        if memory::is_mapped(mesh, section.address, length as u64) {
            core.write(section.address, &bytes[..length])?;
        }
    }
    Ok(())
}
