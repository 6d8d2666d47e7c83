//! What reaches the cores, what comes back, and what is refused.

mod support;

use eshmem_contract::{VERSIONS_SECTION, launch};
use eshmem_host::{Error, Job, Mesh, Outcome, Program, ProgramError};
use support::{DRAM, Elf, PE_TABLE, words};

const INPUT: &str = "_ZN4demo4data5INPUT17h0123456789abcdefE";

fn run(job: Job) -> Outcome {
    let outcome = job.max_cycles(1_000_000).capture().unwrap().outcome;
    assert!(outcome.success(), "{}", outcome.diagnosis());
    outcome
}

fn refusal(job: Job) -> String {
    job.capture().unwrap_err().to_string()
}

/// Adds the two words of `INPUT` into `SUM`.
fn adder() -> Elf {
    Elf::ours("mov r4, 0x2000 ` ldrd r0, [r4] ` add r0, r0, r1 ` str r0, [r4, 2]")
        .variable(INPUT, 0x2000, 8)
        .variable("SUM", 0x2008, 4)
        .variable("SHARED", DRAM + 8, 6)
}

#[test]
fn typed_data_goes_in_and_comes_back() {
    let job = Job::new(&adder().program()).pes(3).set("INPUT", &[1_u32, 20]);
    let job = job.set_on(2, "demo::data::INPUT", &[5_u32]).set("SHARED", &[-1_i16, 2]);
    let outcome = run(job.collect("SUM").collect("data::INPUT").collect("SHARED"));
    assert_eq!(outcome.gather::<u32>("SUM").unwrap(), [21, 21, 25]);
    assert_eq!(outcome.pes[2].value::<[u32; 2]>("data::INPUT").unwrap(), [5, 20]);
    assert_eq!(outcome.pes[1].values::<i16>("SHARED").unwrap(), [-1, 2, 0]);
    assert!(matches!(outcome.pes[0].value::<u64>("SUM"), Err(Error::WrongType { size: 4, .. })));
    assert!(matches!(outcome.pes[0].values::<u32>("SHARED"), Err(Error::WrongType { .. })));
    assert!(matches!(outcome.pes[0].value::<u32>("OTHER"), Err(Error::NotCollected { .. })));
}

#[test]
fn each_pe_gets_its_launch_block_table_and_arguments() {
    let elf = Elf::ours("")
        .symbol("launch", launch::ADDRESS, 24)
        .symbol("table", PE_TABLE, 20)
        .symbol("argv", DRAM + 0x1060, 25);
    let job = Job::new(&elf.program()).mesh(Mesh::new(2, 3).unwrap()).pes(4).arguments(["é", ""]);
    let outcome = run(job.collect("launch").collect("table").collect("argv"));
    let (pe, argv) = (&outcome.pes[3], DRAM + 0x1060);
    assert_eq!(pe.values::<u32>("launch").unwrap(), [3, 4, 3, 3, argv, argv + 32]);
    assert_eq!(
        pe.values::<u32>("table").unwrap(),
        [0x808, 0x809, 0x80A, 0x848, 0].map(|id| id << 20)
    );
    let expected = [words([argv + 16, argv + 21, argv + 24, 0]), "test\0é\0\0".into()].concat();
    assert_eq!(pe.values::<u8>("argv").unwrap(), expected);
}

#[test]
fn no_core_is_loaded_after_another_has_started() {
    // The first thing that each PE does is to write to the last one.
    let elf = Elf::ours("mov r1, 0x3000 ` movt r1, 0x8CB0 ` mov r0, 1 ` strb r0, [r1, r20]");
    let outcome = run(Job::new(&elf.symbol("seen", 0x3000, 17).program()).collect("seen"));
    assert_eq!(outcome.pes[15].values::<u8>("seen").unwrap(), [&[1; 16][..], &[0]].concat());
}

#[test]
fn each_pe_can_have_its_own_program() {
    let exits = |status: u8| Elf::bare(&format!("mov r0, {status} ` trap 3"));
    let other = exits(7).section(".far", Some(DRAM), &[1]).variable("only", 0x1000, 4).program();
    let job = Job::new(&exits(0).program()).pes(3).program_on(1, &other);
    let outcome = job.clone().set("only", &[4_u32]).collect("only").capture().unwrap().outcome;
    assert_eq!(outcome.pes.iter().map(|pe| pe.exit().unwrap()).collect::<Vec<_>>(), [0, 7, 0]);
    assert_eq!(
        outcome.pes.iter().map(|pe| pe.value("only").ok()).collect::<Vec<_>>(),
        [None, Some(4), None]
    );

    let clashing = exits(0).section(".far", Some(DRAM), &[2]).program();
    assert!(refusal(job.program_on(2, &clashing)).contains("different contents for 0x8e000000"));
}

#[test]
fn esdk_programs_get_their_configuration_blocks() {
    for names in [["workgroup_cfg", "ext_mem_cfg"], ["workgroup_config", "external_mem_config"]] {
        let elf = Elf::bare("trap 4").variable(names[0], 0x1028, 40).variable(names[1], 0x1050, 8);
        let job = Job::new(&elf.variable("loader_cfg", 0x1058, 16).program()).pes(8);
        let pe = &run(job.collect(names[0]).collect(names[1]).collect("loader_cfg")).pes[6];
        assert_eq!(
            pe.values::<u32>(names[0]).unwrap(),
            [3, 0, 0x808, 32, 8, 2, 4, 1, 2, 0xDEAD_BEEF]
        );
        assert_eq!(pe.values::<u32>(names[1]).unwrap(), [5, DRAM]);
        assert_eq!(pe.values::<u32>("loader_cfg").unwrap(), [1, 0, 0, 0]);
    }
}

#[test]
fn impossible_jobs_are_refused() {
    let twin = "_ZN4demo5other5INPUT17h0123456789abcdefE";
    let job =
        || Job::new(&adder().variable(twin, 0x2100, 4).variable("_count", 0x2200, 4).program());
    let crowded = adder().symbol(launch::STACK_LIMIT_SYMBOL, PE_TABLE + 60, 0).program();
    let elsewhere = Elf::bare("trap 4").section(".far", Some(0x8000_0000), &[0]).program();
    let table = [
        (job().pes(0), "at least one PE"),
        (job().pes(17), "17 PEs do not fit the 16 cores"),
        (job().pes(2).set_on(2, "SUM", &[0_u8]), "no PE 2 in a job of 2"),
        (job().collect("sum"), "no variable called `sum`; did you mean `SUM`?"),
        (job().collect("main"), "no variable called `main`"),
        (job().collect("INPUT"), "any of demo::data::INPUT, demo::other::INPUT"),
        (job().set("count", &[0_u8; 5]), "5 bytes do not fit `count`, which holds 4"),
        (job().arguments(["x".repeat(32 << 20)]), "arguments do not fit"),
        (Job::new(&crowded), "needs 192 bytes of SRAM, and the program leaves 60"),
        (Job::new(&elsewhere), "0x80000000, which is neither in a core of this mesh"),
        (Job::new(&Elf::bare("trap 4").program()).arguments(["x"]), "takes no arguments"),
    ];
    for (job, expected) in table {
        let message = refusal(job);
        assert!(message.contains(expected), "{message}");
    }
}

fn problem(file: &[u8]) -> ProgramError {
    match Program::from_bytes("test", file) {
        Err(Error::Program { source, .. }) => source,
        other => panic!("{other:?}"),
    }
}

#[test]
fn bad_files_are_refused() {
    let file = adder().bytes();
    let patched = |offset: usize, bytes: &[u8]| {
        problem(&[&file[..offset], bytes, &file[offset + bytes.len()..]].concat())
    };
    assert_eq!(problem(b"#!/bin/sh"), ProgramError::NotElf);
    assert_eq!(patched(16, &[1]), ProgramError::NotLinked);
    assert_eq!(patched(18, &[40, 0]), ProgramError::Foreign { machine: "ARM".into() });
    assert_eq!(patched(44, &[0]), ProgramError::NoStart);
    let newer = adder().section(VERSIONS_SECTION, None, &words([1, 99]));
    assert_eq!(problem(&newer.bytes()), ProgramError::TooNew);
    for address in [0x7FFC, DRAM + 0x1FF_FFFC] {
        let oversized = adder().variable("big", address, 7).bytes();
        assert!(matches!(problem(&oversized), ProgramError::TooBig { excess: 3, .. }));
    }
    for length in 4..file.len() {
        assert!(matches!(problem(&file[..length]), ProgramError::Damaged(_)), "{length} bytes");
    }
}

#[test]
fn damaged_files_never_panic() {
    let file = adder().piece("a", ":?", "b").variable("workgroup_cfg", 0x1000, 40).bytes();
    let mut random = fastrand::Rng::with_seed(1);
    let (mut refused, mut ran) = (0, 0);
    for _ in 0..3000 {
        let mut file = file.clone();
        for _ in 0..random.usize(1..6) {
            let place = random.usize(..file.len() - 4);
            match random.u8(..3) {
                0 => file[place..place + 4].fill(0xFF),
                1 => file[place] = 0,
                _ => file[place] = random.u8(..),
            }
        }
        let job = Program::from_bytes("damaged", file).map(|program| {
            assert!(program.footprint().total() > 0 && program.locate(0x104).pc == 0x104);
            Job::new(&program).mesh(Mesh::new(1, 2).unwrap()).max_cycles(20_000).collect("SUM")
        });
        match job.and_then(|job| job.set("INPUT", &[1_u8]).capture()) {
            Ok(_) => ran += 1,
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 300 && ran > 300, "{refused} refused, {ran} ran");
}

#[test]
fn a_foreign_program_starts_with_its_registers_zero() {
    run(Job::new(&Elf::bare("orr r0, r0, r63 ` trap 3").program()));
}
