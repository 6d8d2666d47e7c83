//! The source map of a real Rust program.

mod support;

use eshmem_source_map::{SourceMap, Unbounded};
use object::{Object, ObjectSection};

#[test]
fn instructions_map_to_their_lines_through_inlining() {
    let folder = tempfile::tempdir().unwrap();
    let (source, elf) = (folder.path().join("lines.rs"), folder.path().join("lines.elf"));
    let lines = [
        "#![no_std]",
        "#![no_main]",
        "#[inline(always)]",
        "fn peek(address: u32) -> u32 {",
        "    unsafe { (address as *const u32).read_volatile() }",
        "}",
        "#[inline(never)]",
        "fn walk(address: u32) -> u32 {",
        "    let next = peek(address);",
        "    if next == 0 { 1 } else { walk(next) / walk(next + 4).max(1) }",
        "}",
        "#[eshmem::main]",
        "fn main(_: eshmem::Shmem) { core::hint::black_box(walk(peek(0x4000))); }",
    ];
    std::fs::write(&source, lines.join("\n")).unwrap();
    assert!(
        support::eshmem().arg("build").arg(&source).arg("-o").arg(&elf).status().unwrap().success()
    );
    let bytes = std::fs::read(elf).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    let map = SourceMap::decode(
        file.section_by_name(eshmem_source_map::SECTION).unwrap().data().unwrap(),
    )
    .unwrap();

    let walk = map.functions.iter().find(|function| function.name == "lines::walk").unwrap();
    let ours = |address| -> Vec<_> {
        let locations =
            map.locations(address).filter(|location| location.file.ends_with("lines.rs"));
        locations
            .map(|location| (location.function.rsplit("::").next().unwrap(), location.line))
            .collect()
    };
    let found: Vec<_> = (walk.address..walk.address + walk.size).map(ours).collect();
    assert!(found.contains(&vec![("peek", 5), ("walk", 9)]), "{found:?}");
    assert!(found.contains(&vec![("walk", 10)]), "{found:?}");
    assert!(
        found.iter().all(|chain| matches!(chain.last(), None | Some(("walk", 0 | 8..=11)))),
        "{found:?}"
    );

    assert_eq!(walk.frame_size, 16);
    assert_eq!(map.stack.unbounded, Some(Unbounded::Recursion(walk.address)));
    assert!(map.stack.chain.contains(&walk.address));
}
