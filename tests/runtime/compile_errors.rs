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

/// Each mistake, the code of its first error if that has one, and part of that error's text.
const MISTAKES: &[(&str, Option<&str>, &str)] = &[
    ("WORDS[0].put(1, 3);", Some("E0308"), "expected `Pe`, found integer"),
    ("shmem.put(&local, &[1_u32; 4], pe);", Some("E0308"), "expected `&[Sym<u32>]`"),
    (
        "shmem.put(&WORDS, &[1.0_f32; 4], pe);",
        Some("E0277"),
        "a slice of `f32` cannot be sent as `u32`",
    ),
    ("shmem.get(&local, &WORDS, pe);", Some("E0277"), "`&[u32; 4]` cannot receive elements"),
    ("let forged = Sym(core::cell::UnsafeCell::new(1_u32));", Some("E0423"), "private fields"),
    ("let moved: Atomic<u32> = COUNT;", Some("E0507"), "cannot move out of static"),
    ("symmetric! { static PLAIN: u32; }", Some("E0277"), "`u32` cannot be symmetric"),
    ("symmetric! { static FLAG: Sym<bool>; }", Some("E0277"), "`bool: Pod`"),
    ("symmetric! { static TEXT: Sym<&'static str>; }", Some("E0277"), "`&'static str: Pod`"),
    ("symmetric! { static HELD: Lock = 1; }", Some("E0308"), "mismatched types"),
    ("dram! { static FAR: Sym<u32>; }", Some("E0277"), "`dram!` takes `Dram<T>`"),
    ("COUNT.put(1, pe);", Some("E0599"), "no method named `put`"),
    ("WORDS[0].fetch_add(1, pe);", Some("E0599"), "no method named `fetch_add`"),
    ("REAL.fetch_xor(1.0, pe);", Some("E0599"), "f32: Integer"),
    (
        "shmem.session(|s| { s.get(&mut local, &WORDS, pe); local[0] });",
        Some("E0503"),
        "cannot use `local[_]` because it was mutably borrowed",
    ),
    (
        "shmem.session(|s| { let gone = [1_u32; 4]; s.put(&WORDS, &gone, pe); });",
        Some("E0597"),
        "`gone` does not live long enough",
    ),
    ("let escaped = shmem.session(|s| s);", None, "lifetime may not live long enough"),
    (
        "let b = shmem.alloc::<Sym<u8>>(1).unwrap(); let c = &b[0]; b.free(); c.load();",
        Some("E0505"),
        "cannot move out of `b` because it is borrowed",
    ),
    (
        "let b = shmem.alloc::<Sym<u8>>(1).unwrap().into_local(); shmem.put(&b, &[1], pe);",
        Some("E0308"),
        "found `&Local<u8>`",
    ),
    ("host_printf!(\"%d\", 1.5_f32);", Some("E0277"), "prints an integer, not `f32`"),
    ("host_printf!(\"%d %s\", 1);", None, "takes 2 arguments, and there are 1"),
    ("println!(\"{} {}\", 1);", None, "2 positional arguments"),
    ("println!(\"{}\", 1, 2);", None, "argument never used"),
    ("println!(\"{:x}\", 1.5_f32);", Some("E0277"), "LowerHex"),
    ("#[eshmem::main] fn other(a: Shmem, b: u32) {}", None, "must be `fn main(shmem: Shmem)`"),
    ("#[eshmem::main] fn other() -> f32 { 0.0 }", Some("E0277"), "cannot return `f32`"),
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
    let line = TEMPLATE.lines().position(|line| line.contains("BODY")).unwrap() + 1;
    let complaint = |&(mistake, code, reason): &(&'static str, Option<&str>, &str)| {
        let errors = format!("\n{}", build(mistake).err().unwrap_or_default());
        let first = errors.split("\nerror").nth(1).unwrap_or_default();
        let place = first.lines().find(|line| line.contains("--> ")).unwrap_or_default();
        let is_refused = first.starts_with(&code.map_or(":".into(), |code| format!("[{code}]:")))
            && place.contains(&format!("a mistake (é).rs:{line}:"))
            && first.contains(reason);
        let wanted = format!("{code:?} and {reason:?} on line {line}");
        (!is_refused).then(|| format!("{mistake} is not refused with {wanted}:{errors}"))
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
