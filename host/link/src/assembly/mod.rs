//! Epiphany assembly that was written for GCC: pieces inside C functions, and whole files.
//!
//! `eshmem cc` leaves the text in the unloaded section [`TEXT_SECTION`], and puts I-type words with
//! the opcode [`OPCODE`] in the RV32 code. Their `funct3` is a [`Form`].
//!
//! A piece or a unit is such a word, whose immediate is a count; the offset of its NUL-terminated
//! text; and that many addresses, which the text calls `symbol0`, `symbol1` and so on. A unit is a
//! function by itself. Zeros as long as its code come next, in which each label lies at its true
//! offset. Those that compiled code may call are function symbols.
//!
//! Assembly keeps GCC's calling convention, so each call between it and compiled code goes through a
//! bridge.

mod bridge;
mod effects;
mod piece;
mod signature;

use std::{ffi::CStr, ops::Range};

pub(crate) use self::{
    bridge::Bridge,
    piece::{Piece, decode},
};
use eshmem_contract::opcode::HANDLER_SECTION;

use self::{effects::Effects, signature::Signature};
use crate::{
    image::{Image, Memory, Referent},
    ir::{Base, FunctionId, Operand},
    machine::Context,
    program::{Code, Function, Program},
    routine::Routine,
};

/// RISC-V's `custom-2`.
pub const OPCODE: u32 = 0x5b;

/// Where the texts lie.
pub const TEXT_SECTION: &str = ".assembly.eshmem";

/// Among a unit's addresses, this stands for a routine that calls the function at r12.
pub const CALL_THROUGH_R12: i32 = -1;

/// What a word with [`OPCODE`] is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// Gives the value of `rs1` to the Epiphany register that the immediate numbers.
    Input,
    /// Gives the value of such a register to `rd`.
    Output,
    /// Inline assembly.
    Piece,
    /// A section of an assembly file.
    Unit,
}

/// Bridges have no RV32 code, and go by addresses from here up.
const FIRST_BRIDGE: u32 = 0xffff_0000;

/// What the link knows of a program's assembly.
#[derive(Default)]
pub(crate) struct Known {
    /// The start of each unit, and its stretch of labels.
    units: Vec<(u32, Range<u32>)>,
    /// The LLVM IR of the compiled code, which has the types of the functions.
    llvm_ir: String,
}

impl Known {
    /// The place in a unit's code that `target` stands for, if it is one of its labels.
    fn label(&self, target: Operand) -> Option<Operand> {
        let Operand::Address(Base::Code(address), addend) = target else { return None };
        let (unit, labels) = self.units.iter().find(|(_, labels)| labels.contains(&address))?;
        Some(Operand::Address(Base::Code(*unit), (address - labels.start) as i32 + addend))
    }
}

/// The count in the word at `address`, if that has this form.
fn count(image: &Image, address: u32, form: Form) -> Option<u32> {
    let word = image.word_at(address)?;
    (word & 0xf_ffff == (form as u32) << 12 | OPCODE).then_some(word >> 20)
}

/// Finds the units. From then on the address of a label leads straight there, unless compiled code
/// may call it.
pub(crate) fn prepare(image: &mut Image, llvm_ir: Option<String>) {
    let functions = || image.symbols.iter().filter(|symbol| symbol.is_function);
    let units = functions().filter_map(|symbol| {
        let labels = symbol.address + 8 + 4 * count(image, symbol.address, Form::Unit)?;
        Some((symbol.address, labels..symbol.address + symbol.size))
    });
    let known = Known { units: units.collect(), llvm_ir: llvm_ir.unwrap_or_default() };
    for relocation in image.relocations.values_mut() {
        let Some(label) = known.label(relocation.target) else { continue };
        let is_here = |address| relocation.target == Operand::Address(Base::Code(address), 0);
        let is_entry = image.symbols.iter().any(|it| it.is_function && is_here(it.address));
        if !is_entry || relocation.referent != Referent::Function {
            (relocation.target, relocation.referent) = (label, Referent::Function);
        }
    }
    image.assembly = known;
}

/// The text and the addresses that follow the word at `start`.
fn contents<'a>(
    image: &Image<'a>,
    start: u32,
    count: u32,
) -> Result<(&'a str, Vec<Operand>), String> {
    let address = |at: u32| match image.relocations.get(&at) {
        Some(relocation) => {
            Some(image.assembly.label(relocation.target).unwrap_or(relocation.target))
        }
        None => image.word_at(at).map(|word| Operand::Int(word as i32)),
    };
    let read = || {
        let texts = image.sections.iter().find(|section| section.name == TEXT_SECTION)?;
        let text = texts.bytes.get(image.word_at(start + 4)? as usize..)?;
        let text = CStr::from_bytes_until_nul(text).ok()?.to_str().ok()?;
        Some((text, (0..count).map(|index| address(start + 8 + 4 * index)).collect::<Option<_>>()?))
    };
    read().ok_or_else(|| "its assembly text is damaged".into())
}

/// The routine that the function at `start` is, if it is a unit or the way into one.
pub(crate) fn read(image: &Image, start: u32) -> Result<Option<Routine>, String> {
    if let Some(label) = image.assembly.label(Operand::Address(Base::Code(start), 0)) {
        let signature = signature_at(image, start).ok_or(
            "it is written in assembly, and its type is unknown: compile the C that names it \
             without `-fno-lto` or `--debug`",
        )?;
        return Ok(Some(Bridge::IntoAssembly(label, signature).outline()));
    }
    let Some(count) = count(image, start, Form::Unit) else { return Ok(None) };
    let (text, symbols) = contents(image, start, count)?;
    Routine::new(text, symbols, None).map(Some)
}

fn signature_at(image: &Image, address: u32) -> Option<Signature> {
    let mut names = image.symbols.iter().filter(|symbol| symbol.address == address);
    names.find_map(|symbol| Signature::find(&image.assembly.llvm_ir, symbol.name))
}

/// Once function `id` has been read, reads its pieces. Where they name a compiled function, or
/// where the function is a unit that does, a bridge takes that one's place.
pub(crate) fn adopt(image: &Image, program: &mut Program, id: FunctionId) -> Result<(), String> {
    let start = program.functions[id].span.start;
    if let Some(body) = program.functions[id].body_mut() {
        for (address, mut piece) in piece::read_all(image, body)? {
            add_bridges(image, program, &mut piece.symbols)?;
            program.pieces.insert(address, piece);
        }
    } else if image.assembly.units.iter().any(|&(unit, _)| unit == start)
        && let Code::Routine(mut unit) =
            std::mem::replace(&mut program.functions[id].code, Code::Unread)
    {
        let through_pointer = Operand::Int(CALL_THROUGH_R12);
        for symbol in unit.symbols.iter_mut().filter(|symbol| **symbol == through_pointer) {
            *symbol = add(program, "a_pointer", Bridge::OutOfAssembly(None, Signature::words(4)));
        }
        add_bridges(image, program, &mut unit.symbols)?;
        program.functions[id].code = Code::Routine(unit);
    }
    Ok(())
}

fn add_bridges(
    image: &Image,
    program: &mut Program,
    symbols: &mut [Operand],
) -> Result<(), String> {
    for symbol in symbols {
        let Operand::Address(Base::Code(address @ ..FIRST_BRIDGE), 0) = *symbol else { continue };
        let callee = program.function_at(*symbol).ok_or("its assembly names a label of C's")?;
        let is_unit = image.assembly.units.iter().any(|&(unit, _)| unit == address);
        let section = image.section_at(address).map_or("", |section| section.name);
        if is_unit || section.starts_with(HANDLER_SECTION) {
            continue;
        }
        let name = program.functions[callee].name.clone();
        let signature =
            signature_at(image, address).unwrap_or_else(|| Signature::of_library(&name));
        *symbol = add(program, &name, Bridge::OutOfAssembly(Some(*symbol), signature));
    }
    Ok(())
}

/// Returns the bridge's address. All that call one function share a bridge.
fn add(program: &mut Program, callee: &str, bridge: Bridge) -> Operand {
    let is_same = |&(_, &id): &(&u32, &FunctionId)| {
        program.functions[id].routine().is_some_and(|it| it.bridge.as_ref() == Some(&bridge))
    };
    let known = program.starts.range(FIRST_BRIDGE..).find(is_same).map(|(&address, _)| address);
    let address = known.unwrap_or_else(|| {
        let address = FIRST_BRIDGE + program.starts.range(FIRST_BRIDGE..).count() as u32;
        program.starts.insert(address, program.functions.len());
        program.functions.push(Function {
            name: format!("__eshmem_bridge_to_{callee}"),
            span: 0..0,
            alignment: 2,
            is_global: false,
            memory: Memory::Sram,
            code: Code::Routine(bridge.outline()),
        });
        address
    });
    Operand::Address(Base::Code(address), 0)
}

/// Completes the pieces and bridges, now that the program's modes and registers are settled.
pub(crate) fn finish(program: &mut Program, context: &Context) {
    program.pieces.values_mut().for_each(|text| *text = piece::surround(text, context));
    for id in program.reachable() {
        let Some(bridge) = program.functions[id].routine().and_then(|it| it.bridge.clone()) else {
            continue;
        };
        let effects = match bridge {
            Bridge::IntoAssembly(label, _) => Effects::from(program, label),
            Bridge::OutOfAssembly(..) => Effects::default(),
        };
        program.functions[id].code = Code::Routine(bridge.routine(effects, context));
    }
}
