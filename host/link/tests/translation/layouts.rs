//! Where things go in each layout, and what happens when they do not fit.

use eshmem_contract::{
    launch::{DRAM_FREE_SYMBOL, PE_TABLE_SYMBOL, STACK_LIMIT_SYMBOL},
    memory::{DRAM_BASE, SRAM_SIZE},
};
use eshmem_link::{Layout, LinkError};

use crate::{
    assembler::{A0, A1, ARENA, Part, Program, RA, SP},
    harness::{self, symbol},
};

fn data(section: &str, name: &str, words: usize) -> Part {
    Part { words: vec![7; words], ..Part::new(section, name) }
}

/// A function with a frame of `size` bytes, all in use, that makes these calls.
fn caller(section: &str, name: &str, size: i32, callees: &[&str]) -> Part {
    let mut code = Part::new(section, name);
    code.addi(SP, SP, -size);
    code.store(2, RA, SP, size - 4);
    code.store(0, A0, SP, size - 5);
    callees.iter().for_each(|callee| code.call(RA, callee));
    code.load(2, RA, SP, size - 4);
    code.addi(SP, SP, size);
    code.ret();
    code
}

/// `main` calls a hot function and a cold one, whose helper copies a constant into the arena.
fn program(constant_words: usize) -> Program {
    let mut helper = Part::function("helper");
    helper.address(A0, "constants", 0);
    helper.load(2, A0, A0, 0);
    helper.address(A1, ARENA, 0);
    helper.store(2, A0, A1, 0);
    helper.ret();
    Program::new(vec![
        caller(".text", "main", 32, &["hot", "cold"]),
        caller(".text", "hot", 64, &[]),
        caller(".text.unlikely", "cold", 128, &["helper"]),
        helper,
        data(".rodata", "constants", constant_words),
        Part { words: vec![0], ..Part::new(".data", ARENA) },
    ])
}

#[test]
fn each_layout_moves_what_it_says() {
    let cases = [
        (Layout::Sram, vec![]),
        (Layout::ColdInDram, vec!["cold", "helper", "constants"]),
        (Layout::AllInDram, vec!["main", "hot", "cold", "helper", "constants"]),
    ];
    for (layout, moved) in cases {
        let elf = harness::link(&program(4), layout, false).unwrap();
        let (table, free) =
            (symbol(&elf, PE_TABLE_SYMBOL).start, symbol(&elf, DRAM_FREE_SYMBOL).start);
        for name in ["main", "hot", "cold", "helper", "constants", ARENA, "__eshmem_start"] {
            let (place, memory) = (
                symbol(&elf, name),
                if moved.contains(&name) { DRAM_BASE..free } else { 0x40..table },
            );
            assert!(
                !place.is_empty() && memory.start <= place.start && place.end <= memory.end,
                "{name} in {layout:?}"
            );
        }
        assert_eq!(table % 8, 0);
        assert_eq!(harness::emulate(&elf, symbol(&elf, ARENA)), [7, 0, 0, 0]);
    }
}

#[test]
fn an_overflow_names_the_biggest_symbol_and_the_way_out() {
    let error = harness::link(&program(9000), Layout::Sram, false).unwrap_err();
    let LinkError::SramOverflow(overflow) = &error else { panic!("{error}") };
    assert_eq!(overflow.biggest[0], ("constants".into(), 36000));
    for words in
        ["36000  constants", "--layout cold-in-dram", "--layout all-in-dram", "--opt-level z"]
    {
        assert!(error.to_string().contains(words), "{error}");
    }
    harness::link(&program(9000), Layout::ColdInDram, false).unwrap();
}

#[test]
fn the_stack_is_the_deepest_chain_and_must_fit() {
    let stack = |program: &Program| {
        let elf = harness::link(program, Layout::Sram, false).unwrap();
        SRAM_SIZE - symbol(&elf, STACK_LIMIT_SYMBOL).start
    };
    assert_eq!(stack(&program(4)), 32 + 128);

    let mut interrupted = program(4);
    interrupted.0.push(Part::routine(
        "__eshmem_vector_9",
        &[],
        "sub sp, sp, #24 ` add sp, sp, #24 ` rti",
    ));
    interrupted.0[0].relocations.push((
        0,
        object::elf::R_RISCV_NONE,
        "__eshmem_vector_9".into(),
        0,
    ));
    assert_eq!(stack(&interrupted), 32 + 128 + 24);

    let recursive = Program::new(vec![caller(".text", "main", 32, &["main"])]);
    assert_eq!(stack(&recursive), 32 + 256);

    // Only a heap can be in the way of a deep stack.
    let with_heap = |main: &str| {
        let mut heap = Part::function("heap");
        heap.address(A0, STACK_LIMIT_SYMBOL, 0);
        heap.load(2, A0, A0, 0);
        heap.ret();
        Program::new(vec![caller(".text", "main", 32, &["heap", main]), heap])
    };
    assert_eq!(stack(&with_heap("main")), 32 + 2048);

    // A chain may go right round a cycle before it leaves for the deepest callee.
    let mut cycle = with_heap("first");
    cycle.0.push(caller(".text", "first", 1024, &["leaf", "second"]));
    cycle.0.push(caller(".text", "second", 2032, &["third"]));
    cycle.0.push(caller(".text", "third", 2032, &["first"]));
    cycle.0.push(caller(".text", "leaf", 2032, &["last"]));
    cycle.0.push(caller(".text", "last", 2032, &[]));
    assert_eq!(stack(&cycle), 32 + 1024 + 4 * 2032);

    assert!(
        matches!(harness::link(&program(8140), Layout::Sram, false), Err(LinkError::SramOverflow(o)) if o.used < SRAM_SIZE)
    );
}
