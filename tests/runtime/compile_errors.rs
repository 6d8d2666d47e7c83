//! Misuse that types can catch does not compile.

use std::fs;

use crate::support::try_build;

const TEMPLATE: &str = "
#![no_std]
#![no_main]
#![forbid(unsafe_code)]
use eshmem::prelude::*;
symmetric! {
    static WORDS: [Sym<u32>; 4];
    static COUNT: Atomic<u32>;
    static REAL: Atomic<f32>;
}
#[eshmem::main]
fn main(shmem: Shmem) {
    let pe = shmem.my_pe();
    let mut local = [0_u32; 4];
    BODY
}
";

/// Each mistake, and part of what the compiler must say.
const MISTAKES: &[(&str, &str)] = &[
    ("WORDS[0].put(1, 3);", "expected `Pe`, found integer"),
    ("shmem.put(&local, &[1_u32; 4], pe);", "expected `&[Sym<u32>]`"),
    ("shmem.put(&WORDS, &[1.0_f32; 4], pe);", "a slice of `f32` cannot be sent as `u32`"),
    ("shmem.get(&local, &WORDS, pe);", "`&[u32; 4]` cannot receive elements"),
    ("let forged = Sym(core::cell::UnsafeCell::new(1_u32));", "private"),
    ("let moved: Atomic<u32> = COUNT;", "cannot move out of static"),
    ("symmetric! { static PLAIN: u32; }", "`u32` cannot be symmetric"),
    ("symmetric! { static FLAG: Sym<bool>; }", "`bool: Pod`"),
    ("symmetric! { static TEXT: Sym<&'static str>; }", "Pod`"),
    ("symmetric! { static HELD: Lock = 1; }", "mismatched types"),
    ("dram! { static FAR: Sym<u32>; }", "`dram!` takes `Dram<T>`"),
    ("COUNT.put(1, pe);", "no method named `put`"),
    ("WORDS[0].fetch_add(1, pe);", "no method named `fetch_add`"),
    ("REAL.fetch_xor(1.0, pe);", "f32: Integer"),
    ("shmem.session(|s| { s.get(&mut local, &WORDS, pe); local[0] });", "local"),
    ("shmem.session(|s| { let gone = [1_u32; 4]; s.put(&WORDS, &gone, pe); });", "does not live"),
    ("let escaped = shmem.session(|s| s);", "lifetime may not live long enough"),
    ("let b = shmem.alloc::<Sym<u8>>(1).unwrap(); let c = &b[0]; b.free(); c.load();", "borrowed"),
    ("let b = shmem.alloc::<Sym<u8>>(1).unwrap().into_local(); shmem.put(&b, &[1], pe);", "Local"),
    ("host_printf!(\"%d\", 1.5_f32);", "prints an integer, not `f32`"),
    ("host_printf!(\"%d %s\", 1);", "takes 2 arguments, and there are 1"),
    ("println!(\"{} {}\", 1);", "2 positional arguments"),
    ("println!(\"{}\", 1, 2);", "argument never used"),
    ("println!(\"{:x}\", 1.5_f32);", "LowerHex"),
    ("#[eshmem::main] fn other(a: Shmem, b: u32) {}", "must be `fn main(shmem: Shmem)`"),
    ("#[eshmem::main] fn other() -> f32 { 0.0 }", "cannot return `f32`"),
];

#[test]
fn each_mistake_is_refused_for_its_own_reason() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("a mistake (é).rs");
    let build = |body| {
        // As an editor on Windows might save it.
        fs::write(
            &source,
            format!("\u{feff}{}", TEMPLATE.replace("BODY", body)).replace('\n', "\r\n"),
        )
        .unwrap();
        try_build(&source, &[])
    };
    build("shmem.get(&mut local, &WORDS, pe); println!(\"{pe}\");").unwrap();
    let complaint = |&(mistake, reason): &(&'static str, &str)| {
        let errors = build(mistake).err().unwrap_or_default();
        let is_refused = errors.split_once("error").is_some_and(|(_, rest)| rest.contains(reason));
        (!is_refused).then(|| format!("{mistake} is not refused with {reason:?}:\n{errors}"))
    };
    let complaints: Vec<_> = MISTAKES.iter().filter_map(complaint).collect();
    assert!(complaints.is_empty(), "{}", complaints.concat());
}

#[test]
fn a_program_for_std_is_told_what_it_lacks() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("desktop.rs");
    fs::write(&source, "fn main() { println!(\"hello\"); }").unwrap();
    let message = try_build(&source, &[]).err().unwrap();
    assert!(message.contains("begin it with `#![no_std]`"), "{message}");
}
