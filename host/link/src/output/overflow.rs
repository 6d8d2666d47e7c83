//! Says what fills the SRAM of a program that does not fit.

use eshmem_contract::{
    memory::{DRAM_BASE, SRAM_SIZE},
    role::MAIN_SYMBOL,
};
use eshmem_source_map::{Location, short_name};

use super::{Placed, elf::Symbol, locals, roles, stack, stack::Stack};
use crate::{
    Options, Overflow,
    error::BigFrame,
    image::{Image, demangle},
    ir::{Body, FunctionId, Op, Operand, Reg},
    lines::{Lines, read_dwarf},
    place::fit,
    program::Program,
};

/// How many symbols the message names.
const BIGGEST_SHOWN: usize = 10;
/// It names the frames of the deepest chain that have this many bytes.
const BIG_FRAME: u32 = 1024;

pub fn describe(
    (image, program): (&Image, &Program),
    (placed, symbols): (&Placed, &[Symbol]),
    stack: &Stack,
    options: &Options,
) -> Overflow {
    let in_sram = symbols.iter().filter(|symbol| symbol.address < DRAM_BASE && symbol.size > 0);
    let mut biggest: Vec<_> = in_sram.map(|symbol| (demangle(symbol.name), symbol.size)).collect();
    biggest.sort_by_key(|&(_, size)| std::cmp::Reverse(size));
    biggest.truncate(BIGGEST_SHOWN);

    let is_big = |&&id: &&FunctionId| stack::frame_size(&program.functions[id].code) >= BIG_FRAME;
    let big = stack.chain.iter().filter(is_big);
    let mut frames: Vec<_> = big.filter_map(|&id| big_frame(image, program, id)).collect();
    frames.sort_by_key(|frame| std::cmp::Reverse(frame.bytes));
    frames.truncate(BIGGEST_SHOWN);

    let heap = fit::reserved(options);
    let stack = stack.least().max(if heap > 0 { SRAM_SIZE - placed.stack_limit } else { 0 });
    Overflow { used: placed.sram_end, stack, heap, layout: options.layout, biggest, frames }
}

/// The optimiser inlines `main` into the runtime, and much else into `main`. So the names are those
/// of the program's own functions where the frame's biggest variable is used.
fn big_frame(image: &Image, program: &Program, id: FunctionId) -> Option<BigFrame> {
    let function = &program.functions[id];
    let (body, symbol, lines) = (function.body()?, demangle(&function.name), Lines::read(image));
    let frames = use_of_biggest(body).map(|origin| lines.at(origin)).unwrap_or_default();
    let is_own = |it: &Location| {
        !it.is_standard()
            && !roles::is_runtimes(it.function)
            && short_name(it.function) != MAIN_SYMBOL
    };
    let own: Vec<_> = frames.iter().map(|it| it.location(&symbol)).filter(is_own).collect();

    let variables = read_dwarf(image).as_ref().map(locals::read).unwrap_or_default();
    let variables = variables.get(&function.span.start).into_iter().flatten();
    Some(BigFrame {
        function: short_name(own.last().map_or(&symbol, |it| it.function)).to_owned(),
        bytes: body.frame.size as u32,
        variable: variables.max_by_key(|it| it.size).map(|it| it.name.clone()),
        used_at: (own.first().filter(|it| it.line != 0))
            .map(|it| format!("in `{}` at {}:{}", it.short_name(), it.file, it.line)),
    })
}

/// The origin of an instruction that takes the address after which the frame has its longest gap.
fn use_of_biggest(body: &Body) -> Option<u32> {
    let taken = body.insts().filter(|inst| inst.defs != [Reg::SP]).filter_map(|inst| {
        match (inst.op, &inst.args[..]) {
            (Op::Move, [Operand::Reg(Reg::SP)]) => Some((0, inst.origin)),
            (Op::ADD, &[Operand::Reg(Reg::SP), Operand::Int(offset)]) => {
                Some((offset, inst.origin))
            }
            _ => None,
        }
    });
    let mut taken: Vec<_> = taken.chain([(body.frame.size, 0)]).collect();
    taken.sort_unstable();
    taken.dedup_by_key(|&mut (offset, _)| offset);
    taken.windows(2).max_by_key(|pair| pair[1].0 - pair[0].0).map(|pair| pair[0].1)
}
