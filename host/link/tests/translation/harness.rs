//! Links a program, runs it as RV32 and as Epiphany code, and compares the runs.

use std::{fs, ops::Range, path::PathBuf, process::Command, sync::LazyLock};

use eshmem_contract::{
    launch, mailbox,
    memory::{DRAM_BASE, SRAM_SIZE},
};
use eshmem_emulator::{Emulator, Mesh, Stop};
use eshmem_isa::{Instruction, Special};
use eshmem_link::{Layout, LinkError, Options, Report};
use object::{Object, ObjectSegment, ObjectSymbol, SymbolKind};

use crate::{
    assembler::{ARENA, Program},
    epiphany, rv32,
};

pub static LLD: LazyLock<PathBuf> = LazyLock::new(|| {
    let output = Command::new("rustc").args(["--print", "target-libdir"]).output().unwrap();
    PathBuf::from(String::from_utf8(output.stdout).unwrap().trim()).join("../bin/rust-lld")
});

pub fn link(program: &Program, layout: Layout, for_size: bool) -> Result<Vec<u8>, LinkError> {
    let mut options = Options::new(&*LLD);
    (options.layout, options.optimise_for_size) = (layout, for_size);
    link_with(program, &options).map(|(elf, _)| elf)
}

/// Links with so much of SRAM asked for that about half of the code must move to DRAM.
fn link_in_two_memories(program: &Program, for_size: bool) -> Result<Vec<u8>, LinkError> {
    let mut options = Options::new(&*LLD);
    options.optimise_for_size = for_size;
    let (whole, report) = link_with(program, &options)?;
    let file = object::File::parse(&*whole).unwrap();
    let compiled = file
        .symbols()
        .filter(|it| !it.name().unwrap().starts_with("__") && it.kind() == SymbolKind::Text);
    let half = compiled.map(|function| function.size() as u32).sum::<u32>() / 2;
    let free = SRAM_SIZE - report.sram_bytes - report.stack_bytes;
    // The runtime's tables get 256 bytes beside the heap.
    options.heap = Some((free + half).saturating_sub(256));
    let (elf, report) = link_with(program, &options)?;
    assert!(report.moved.is_some());
    Ok(elf)
}

fn link_with(program: &Program, options: &Options) -> Result<(Vec<u8>, Report), LinkError> {
    let folder = tempfile::tempdir().unwrap();
    let (object, elf) = (folder.path().join("in.o"), folder.path().join("out.elf"));
    fs::write(&object, program.object()).unwrap();
    let report = eshmem_link::link(&[object.into(), "-o".into(), elf.clone().into()], options)?;
    Ok((fs::read(elf).unwrap(), report))
}

/// The addresses that a symbol covers.
pub fn symbol(elf: &[u8], name: &str) -> Range<u32> {
    let file = object::File::parse(elf).unwrap();
    let symbol = file.symbol_by_name(name).unwrap_or_else(|| panic!("no symbol {name}"));
    symbol.address() as u32..(symbol.address() + symbol.size()) as u32
}

fn segments(elf: &[u8]) -> Vec<(u32, &[u8])> {
    let file = object::File::parse(elf).unwrap();
    file.segments().map(|segment| (segment.address() as u32, segment.data().unwrap())).collect()
}

/// What another PE or the host could see.
#[derive(Debug, PartialEq, Eq)]
pub enum Event {
    Load { offset: u32, bytes: u32 },
    Store { offset: u32, bytes: u32, value: u64 },
    Request([u32; 4]),
}

/// Low addresses, and from `DRAM_AT` on the start of DRAM.
pub struct Memory {
    bytes: Vec<u8>,
    arena: Range<u32>,
    pub events: Vec<Event>,
    fuel: u32,
}

const DRAM_AT: usize = 0x10000;

impl Memory {
    fn new(bytes: Vec<u8>, arena: Range<u32>) -> Self {
        Self { bytes, arena, events: Vec::new(), fuel: 30_000_000 }
    }

    fn at(&mut self, address: u32, bytes: u32) -> &mut [u8] {
        let start = address
            .checked_sub(DRAM_BASE)
            .map_or(address as usize, |offset| DRAM_AT + offset as usize);
        &mut self.bytes[start..][..bytes as usize]
    }

    pub fn fetch(&mut self, address: u32) -> u32 {
        self.fuel = self.fuel.checked_sub(1).expect("the program does not end");
        u32::from_le_bytes(self.at(address, 4).try_into().unwrap())
    }

    pub fn load(&mut self, address: u32, bytes: u32) -> u64 {
        assert_eq!(address % bytes, 0, "misaligned load");
        if self.arena.contains(&address) {
            self.events.push(Event::Load { offset: address - self.arena.start, bytes });
        }
        self.at(address, bytes).iter().rfold(0, |value, &byte| value << 8 | u64::from(byte))
    }

    pub fn store(&mut self, address: u32, bytes: u32, value: u64) {
        assert_eq!(address % bytes, 0, "misaligned store");
        if self.arena.contains(&address) {
            let value = value & u64::MAX >> (64 - 8 * bytes);
            self.events.push(Event::Store { offset: address - self.arena.start, bytes, value });
        }
        self.at(address, bytes).copy_from_slice(&value.to_le_bytes()[..bytes as usize]);
    }
}

/// Runs on the emulator until `TRAP 3`, and returns the bytes at `range`.
pub fn emulate(elf: &[u8], range: Range<u32>) -> Vec<u8> {
    let mesh = Mesh::new(1, 1).unwrap();
    let mut chip = Emulator::new(mesh, Default::default());
    let global =
        |address: u32| if address < DRAM_BASE { mesh.core_id(0) << 20 | address } else { address };
    let read = |chip: &mut Emulator, range: Range<u32>| {
        let mut bytes = vec![0; range.len()];
        chip.read(global(range.start), &mut bytes).unwrap();
        bytes
    };
    for (address, bytes) in segments(elf) {
        chip.write(global(address), bytes).unwrap();
    }
    chip.write(global(Special::ILATST.offset()), &1u32.to_le_bytes()).unwrap();
    loop {
        assert_eq!(chip.run(1 << 30), Stop::Halted(vec![0]));
        let pc = read(&mut chip, Special::PC.offset()..Special::PC.offset() + 4);
        let pc = u32::from_le_bytes(pc.try_into().unwrap());
        let trap = u16::from_le_bytes(read(&mut chip, pc - 2..pc).try_into().unwrap());
        match Instruction::decode(trap.into()) {
            Some(Instruction::Trap { number: 3 }) => return read(&mut chip, range),
            Some(Instruction::Trap { number: mailbox::TRAP }) => {}
            other => panic!("the core stopped at {pc:#x}, after {other:?}"),
        }
        chip.write(global(Special::DEBUGCMD.offset()), &[0; 4]).unwrap();
    }
}

/// Leaves a failing case's files where they can be looked at.
struct Evidence<'a>(&'a str, Vec<(&'a str, Vec<u8>)>);

impl Drop for Evidence<'_> {
    fn drop(&mut self) {
        for (name, bytes) in self.1.iter().filter(|_| std::thread::panicking()) {
            let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
            fs::write(&path, bytes).unwrap();
            eprintln!("{}: see {}", self.0, path.display());
        }
    }
}

/// Returns how many events the runs agreed on.
pub fn compare(
    program: &Program,
    layout: Layout,
    for_size: bool,
    case: &str,
) -> Result<usize, LinkError> {
    let mut evidence = Evidence(case, vec![("failed.o", program.object())]);
    let linked = match layout {
        Layout::Auto => link_in_two_memories(program, for_size),
        _ => link(program, layout, for_size),
    };
    let elf = match linked {
        Err(LinkError::SramOverflow(_)) => link(program, Layout::AllInDram, for_size),
        other => other,
    }?;
    evidence.1.push(("failed.elf", elf.clone()));
    let arena = symbol(&elf, ARENA);

    let (bytes, main) = program.memory(arena.start);
    let mut expected = Memory::new(bytes, arena.clone());
    rv32::run(&mut expected, main);

    let mut stepped = Memory::new(vec![0x5A; 0x40000], arena.clone());
    for (address, bytes) in segments(&elf) {
        stepped.at(address, bytes.len() as u32).copy_from_slice(bytes);
    }
    let deepest = epiphany::run(&mut stepped);
    for index in 0..expected.events.len().max(stepped.events.len()) {
        let (ours, theirs) = (stepped.events.get(index), expected.events.get(index));
        assert!(ours == theirs, "event {index} is {ours:x?} and should be {theirs:x?}");
    }
    assert!(
        deepest >= symbol(&elf, launch::STACK_LIMIT_SYMBOL).start,
        "the stack passed its limit"
    );
    assert!(
        emulate(&elf, arena.clone()) == expected.at(arena.start, arena.len() as u32),
        "the emulator differs"
    );
    Ok(expected.events.len())
}
