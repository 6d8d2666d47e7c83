//! Puts programs and their input on a chip. No core starts before all are loaded, since the
//! first thing that one does may be to write to another.

mod agreement;
mod prepared;
mod queue;
mod shares;
mod workgroup;

use std::mem::offset_of;

use eshmem_contract::launch::{self, Launch};
use eshmem_contract::memory::{CORE_ID_SHIFT, DRAM_BASE};
use eshmem_contract::queue::Header;
use eshmem_isa::Register;
pub(crate) use queue::Queue;
pub use workgroup::Workgroup;

use crate::memory::{self, Core, Region, little_endian};
use crate::program::{Runtime, Segment};
use crate::{Chip, ChipError, Contents, Error, Mesh, Program, Symbol};

/// Where the eSDK's kernels have their heaps. Its hosts use the DRAM below as they please.
const ESDK_HEAP: u32 = 0x8F80_0000;

/// Where everything of a job goes. Making it finds each mistake before the chip is touched.
pub(crate) struct Plan<'a> {
    /// Each PE's.
    programs: Vec<&'a Program>,
    argv: Vec<Argv>,
    pub queues: Vec<Vec<Queue>>,
    /// The first byte of DRAM that is left to the programs.
    dram_free: u32,
    /// The cores that the PEs fill, row by row.
    group: Workgroup,
    /// Those of the mesh, as the programs are to see it.
    columns: u32,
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

        let mut free = u64::from(end_of_dram_image(&distinct, pes.len())?.next_multiple_of(8));
        let argv = pes.iter().map(|&(program, arguments)| Argv::new(program, arguments, &mut free));
        let argv = argv.collect::<Result<_, _>>()?;
        let plan = Self::with_queues(programs, argv, free, Workgroup::around(mesh, pes.len()))?;
        Ok(Self { columns: mesh.columns(), ..plan })
    }

    /// For one program on all of `group`, with no arguments and not even a name.
    pub fn for_workgroup(
        mesh: Mesh,
        program: &'a Program,
        group: Workgroup,
    ) -> Result<Self, Error> {
        let pes = group.cores(mesh)?.len();
        check(program, mesh, pes)?;
        let free = end_of_dram_image(&[program], pes)?.next_multiple_of(8).max(ESDK_HEAP);
        Self::with_queues(vec![program; pes], vec![Argv::default(); pes], free.into(), group)
    }

    /// The queues take DRAM from `free` up.
    fn with_queues(
        programs: Vec<&'a Program>,
        argv: Vec<Argv>,
        mut free: u64,
        group: Workgroup,
    ) -> Result<Self, Error> {
        let first_ring = free;
        let queues = programs.iter().map(|program| Queue::allocate_all(program, &mut free));
        let queues = queues.collect::<Result<_, _>>()?;
        if free > Region::Dram.end().into() {
            let (needed, free) = (free - first_ring, Region::Dram.end() - first_ring as u32);
            return Err(Error::NoRoomForQueues { pes: programs.len(), needed, free });
        }
        Ok(Self { programs, argv, queues, dram_free: free as u32, group, columns: group.columns })
    }

    /// The core of one of its PEs.
    pub fn core(&self, mesh: Mesh, pe: usize) -> usize {
        self.group.core(mesh, pe)
    }

    pub fn program(&self, pe: usize) -> &Program {
        self.programs[pe]
    }

    /// Resets the chip and loads every PE.
    pub fn load_all(&self, chip: &mut dyn Chip) -> Result<(), Error> {
        chip.reset()?;
        (0..self.programs.len()).try_for_each(|pe| self.load_member(chip, pe))?;
        self.load_shared(chip)
    }

    /// Loads what has a global address.
    pub fn load_shared(&self, chip: &mut dyn Chip) -> Result<(), Error> {
        load_shared_segments(chip, &distinct(&self.programs))
    }

    /// Loads one PE's own core, and its copy of any statics in DRAM.
    pub fn load_member(&self, chip: &mut dyn Chip, pe: usize) -> Result<(), ChipError> {
        let (program, index) = (self.programs[pe], self.core(chip.mesh(), pe));
        let core = &mut Core { chip, index };
        core.write(0, &program.sram())?;
        match &program.image.runtime {
            Some(runtime) => self.write_launch(core, pe, runtime)?,
            // The eSDK's loader and Adapteva's simulator do this, and programs count on it.
            None => core.write(Register::new(0).offset(), &[0; 4 * 64])?,
        }
        shares::load(core, pe, program)?;
        self.group.describe(core, pe, program)
    }

    fn write_launch(&self, core: &mut Core, pe: usize, runtime: &Runtime) -> Result<(), ChipError> {
        let (mesh, argv, pes) = (core.chip.mesh(), &self.argv[pe], self.programs.len());
        let queues = &self.queues[pe];
        let launch = Launch {
            pe: pe as u32,
            pe_count: pes as u32,
            columns: self.columns,
            argument_count: argv.count,
            arguments: argv.address,
            dram_free: self.dram_free,
        };
        let Launch { pe, pe_count, columns, argument_count, arguments, dram_free } = launch;
        let words = [pe, pe_count, columns, argument_count, arguments, dram_free];
        core.write(launch::ADDRESS, &little_endian(words))?;
        for queue in queues {
            core.write(queue.header + offset_of!(Header, ring) as u32, &queue.ring.to_le_bytes())?;
        }
        let bases = (0..pes).map(|pe| mesh.core_id(self.core(mesh, pe)) << CORE_ID_SHIFT);
        prepared::write(core, pe as usize, bases.collect(), (self.programs[pe as usize], runtime))?;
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

fn end_of_dram_image(programs: &[&Program], pes: usize) -> Result<u32, Error> {
    let copies = shares::end(programs, pes)?;
    let runtimes = programs.iter().filter_map(|program| program.image.runtime.as_ref());
    let segments = programs.iter().flat_map(|program| &program.image.segments);
    let in_dram = segments.filter(|segment| Region::of(segment.address) == Region::Dram);
    let ends = in_dram.map(|segment| segment.address + segment.size);
    Ok(ends.chain(runtimes.map(|it| it.dram_free)).chain(copies).fold(DRAM_BASE, u32::max))
}

fn check(program: &Program, mesh: Mesh, pes: usize) -> Result<(), Error> {
    let is_outside = |s: &&Segment| !memory::is_mapped(mesh, s.address, s.size.into());
    if let Some(segment) = program.image.segments.iter().find(is_outside) {
        return Err(Error::OutsideMesh { name: program.name().into(), address: segment.address });
    }
    let tables = program.layout(pes).map_or(0, |layout| layout.pe_state.len());
    let needed = tables.max(launch::PE_STATE_SIZE as usize * pes);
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

/// That variable, or what a `name` such as `0x7000:16` spells out. Only input needs no length.
pub(crate) fn place(
    program: &Program,
    mesh: Mesh,
    name: &str,
    input_length: Option<usize>,
) -> Result<Symbol, Error> {
    if !name.starts_with(|first: char| first.is_ascii_digit()) {
        return variable(program, mesh, name).cloned();
    }
    let number = |text: &str| match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    };
    let range = match name.split_once(':') {
        Some((address, length)) => number(address).zip(number(length)),
        None => number(name).zip(input_length.and_then(|length| length.try_into().ok())),
    };
    let (address, size) = range.ok_or_else(|| Error::NotARange { name: name.to_owned() })?;
    if !memory::is_mapped(mesh, address, size.into()) {
        return Err(Error::NoMemoryThere { address, size });
    }
    Ok(Symbol::new(name, address, size, false))
}

/// Where `length` bytes of input for the variable called `name` go.
pub(crate) fn input_address(
    program: &Program,
    mesh: Mesh,
    name: &str,
    length: usize,
) -> Result<u32, Error> {
    let Symbol { address, size, .. } = place(program, mesh, name, Some(length))?;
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

/// Loads what has a global address, once for each program.
fn load_shared_segments(chip: &mut dyn Chip, programs: &[&Program]) -> Result<(), Error> {
    let segments = || {
        programs.iter().flat_map(|program| {
            let is_shared = |s: &&Segment| !s.is_local() && program.copy_at(1, s.address).is_none();
            program.image.segments.iter().filter(is_shared).map(move |segment| {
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
#[derive(Clone, Default)]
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
