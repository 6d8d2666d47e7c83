//! Rust. Overflow checks are off, as they are in a release build, so plain operators wrap.

use std::fmt::Display;
use std::path::Path;
use std::process::Command;

use crate::generator::Generator;
use crate::language::{Arm, Language, Signature, Type};
use crate::support::eshmem;

pub struct Rust;

const OWN: [fn(&mut Generator<Rust>) -> String; 6] =
    [state_machine, enum_match, labelled_block, closure, slice_loop, local_memory];

impl Language for Rust {
    const EXTENSION: &str = "rs";
    const LEVELS: &[&str] = &["1", "2", "3", "s", "z"];
    const OWN_STATEMENTS: usize = OWN.len();

    fn program(functions: &str, entries: &[String]) -> String {
        format!(
            "{}\n{functions}#[cfg_attr(target_arch = \"riscv32\", eshmem::main)]\n\
             fn main() {{\nstatic ENTRIES: &[fn(&mut Memory, u32, u32, u32, u32) -> u32] = &[{}];\n\
             for &entry in ENTRIES {{ println!(\"{{}}\", exercise(entry)); }}\n}}\n",
            include_str!("prelude.rs.txt"),
            entries.join(", ")
        )
    }

    fn native_build(source: &Path) -> Command {
        let mut rustc = Command::new("rustc");
        rustc.args(["--edition=2024", "-Cdebug-assertions=off"]).arg(source);
        rustc
    }

    fn device_build(source: &Path, level: &str) -> Command {
        let mut build = eshmem();
        build.args(["build", "--opt-level", level]).arg(source);
        build
    }

    fn cast(value: &str, to: impl Display) -> String {
        format!("({value} as {to})")
    }

    fn literal(digits: &str, of: Type) -> String {
        format!("{digits}{of}")
    }

    fn select(condition: &str, yes: &str, no: &str) -> String {
        format!("(if {condition} {{ {yes} }} else {{ {no} }})")
    }

    fn element(array: &str, index: &str) -> String {
        format!("m.{array}[({index}) as usize]")
    }

    fn pick(functions: &[String], signature: &Signature, index: &str) -> String {
        let parameters: String = signature.parameters.iter().map(|of| format!(", {of}")).collect();
        let pointer = format!("fn(&mut Memory{parameters}) -> {}", signature.result);
        let table = format!("static TABLE: &[{pointer}] = &[{}]", functions.join(", "));
        format!("({{ {table}; TABLE[({index}) as usize] }})")
    }

    fn declare(name: &str, of: Type, value: &str) -> String {
        format!("let mut {name}: {of} = {value};\n")
    }

    fn switch(selector: &str, arms: &[Arm], default: Option<&str>) -> String {
        let arm = |(values, body): &Arm| {
            let values: Vec<_> = values.iter().map(u32::to_string).collect();
            format!("{} => {{ {body}}}\n", values.join(" | "))
        };
        let arms: String = arms.iter().map(arm).collect();
        let default = default.unwrap_or("unsafe { unreachable_unchecked() }\n");
        format!("match {selector} {{\n{arms}_ => {{ {default}}}\n}}\n")
    }

    fn repeat(counter: &str, count: &str, body: &str) -> String {
        format!("'{counter}: for {counter} in 0u32..{count} {{\n{body}}}\n")
    }

    fn leave(keyword: &str, counter: &str) -> String {
        format!("{keyword} '{counter};\n")
    }

    fn function(name: &str, signature: &Signature, may_inline: bool, body: &str) -> String {
        let parameters = signature.parameters.iter().enumerate();
        let parameters: String =
            parameters.map(|(index, of)| format!(", a{index}: {of}")).collect();
        let attribute = if may_inline { "" } else { "#[inline(never)]\n" };
        let result = signature.result;
        format!("{attribute}fn {name}(m: &mut Memory{parameters}) -> {result} {{\n{body}}}\n\n")
    }

    fn own_statement(generator: &mut Generator<Self>, kind: usize) -> String {
        OWN[kind](generator)
    }
}

/// An interpreter's loop, which LLVM threads into jumps from arm to arm.
fn state_machine(generator: &mut Generator<Rust>) -> String {
    let (state, count) = (generator.name("state"), generator.rng.usize(4..8));
    let arms = generator.several(count, |generator, index| {
        let next = match generator.one_in(2) {
            true => generator.rng.usize(..count).to_string(),
            false => format!("{} % {}", generator.word(), count + 1),
        };
        format!("{index} => {{ {}{next} }}\n", generator.block())
    });
    format!(
        "let mut {state} = {} % {count};\n\
         while fuel > 0 {{ fuel -= 1; {state} = match {state} {{\n{}_ => break,\n}}; }}\n",
        generator.word(),
        arms.concat()
    )
}

fn enum_match(generator: &mut Generator<Rust>) -> String {
    const ARMS: [(&str, &str); 6] = [
        ("Empty", "0"),
        ("Byte(byte)", "u32::from(byte)"),
        ("Word(word)", "word"),
        ("Pair(half, word)", "word ^ u32::from(half)"),
        ("Wide(wide)", "digest_u64(wide)"),
        ("Float(float)", "float as u32"),
    ];
    let payload = generator.name("payload");
    let arms = generator.several(ARMS.len(), |generator, index| {
        let ((pattern, value), block) = (ARMS[index], generator.block_with(&payload));
        format!("Shape::{pattern} => {{ let {payload}: u32 = {value}; {block}}}\n")
    });
    format!("match shape({}) {{\n{}}}\n", generator.word(), arms.concat())
}

/// Rust's forward goto.
fn labelled_block(generator: &mut Generator<Rust>) -> String {
    let label = generator.name("block");
    let parts = generator.several(3, |generator, _| {
        format!("if {} {{ break '{label}; }}\n{}", generator.condition(), generator.block())
    });
    format!("'{label}: {{\n{}}}\n", parts.concat())
}

/// A call through a vtable, of a closure that points into its caller's frame.
fn closure(generator: &mut Generator<Rust>) -> String {
    let (update, result) = (generator.word(), generator.expression(Type::U32, 2));
    format!(
        "{{ let argument = {}; \
         let result = apply(&mut |x| {{ v0 += x ^ {update}; {result} }}, argument); v0 ^= result; }}\n",
        generator.word()
    )
}

/// An iterator over part of an array, whose bounds are checked when it runs.
fn slice_loop(generator: &mut Generator<Rust>) -> String {
    let items = generator.one_of(&[
        "iter().copied()",
        "iter().rev().step_by(2).copied()",
        "windows(2).map(|pair| pair[1] - pair[0])",
        "chunks(3).map(|chunk| chunk.iter().fold(0, |sum, x| sum + x))",
        "iter().enumerate().filter(|(_, x)| *x % 3 > 0).map(|(at, x)| x ^ at as u32)",
    ]);
    let (item, start, length) = (generator.name("item"), generator.word(), generator.word());
    format!(
        "{{ let (words, start, length) = (m.words, {start} % 9, black_box({length} % 8));\n\
         for {item} in words[start as usize..][..length as usize].{items} {{\n{}}} }}\n",
        generator.block_with(&item)
    )
}

/// `m` points into this function's frame for a while.
fn local_memory(generator: &mut Generator<Rust>) -> String {
    let (block, word) = (generator.block(), generator.element("words"));
    format!("{{ let m = &mut m.clone();\n{block}v0 ^= {word}; }}\n")
}
