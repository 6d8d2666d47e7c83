//! What the chip leaves undefined stops with its cause.

use eshmem_emulator::{AccessError, Cause, LoopRule, Mesh, Stop};

use crate::support::{DRAM, Rig, global, set};

fn cause_on(core: usize, code: &str) -> Cause {
    let mut rig = Rig::new();
    rig.start(core, &code.replace(';', "\n"));
    rig.fault().cause
}

#[test]
fn bad_accesses_name_their_address() {
    let register = global(1, 0xF_0400);
    for (address, code, cause) in [
        (0x8000, "ldr r0, [r1]", Cause::Unmapped { address: 0x8000 }),
        (0x80C0_0000, "str r0, [r1]", Cause::Unmapped { address: 0x80C0_0000 }),
        (0x9000_0000, "ldrb r0, [r1]", Cause::Unmapped { address: 0x9000_0000 }),
        (0x4004, "strd r0, [r1]", Cause::Misaligned { address: 0x4004, bytes: 8 }),
        (DRAM + 1, "ldrh r0, [r1]", Cause::Misaligned { address: DRAM + 1, bytes: 2 }),
        (0x4000, "testset r0, [r1, r2]", Cause::BadTestSet { address: 0x4000 }),
        (DRAM, "testset r0, [r1, r2]", Cause::BadTestSet { address: DRAM }),
        (register, "ldrb r0, [r1]", Cause::RegisterWidth { address: register, bytes: 1 }),
        (register, "ldr r0, [r1, #4]", Cause::ReservedRegister { offset: 0xF_0410 }),
        (0x8000, "jr r1", Cause::BadFetch { address: 0x8000 }),
        (0x101, "jr r1", Cause::BadFetch { address: 0x101 }),
        (0x1000_0000, "jr r1", Cause::BadFetch { address: 0x1000_0000 }),
    ] {
        assert_eq!(cause_on(0, &(set("r1", address) + "mov r2, #0;" + code)), cause);
    }
}

#[test]
fn undefined_instructions_and_modes_stop() {
    assert_eq!(cause_on(0, ".word 0x000C000F"), Cause::UndefinedInstruction { bits: 0xC_000F });
    assert_eq!(cause_on(0, "unimpl"), Cause::Unimplemented);
    assert_eq!(
        cause_on(0, &(set("r0", 0x8_0000) + "movts config, r0; fix r0, r0")),
        Cause::FloatInIntegerMode
    );
    let store = set("r1", global(1, 0x4000)) + "movts config, r0; str r0, [r1]";
    assert_eq!(cause_on(5, &format!("mov r0, #0x3000; {store}")), Cause::Multicast);
    assert_eq!(cause_on(0, &format!("mov r0, #0x5000; {store}")), Cause::ControlMode { mode: 5 });
}

#[test]
fn each_rule_of_hardware_loops_is_checked() {
    let long = |count: usize| "add.l r1, r1, #1;".repeat(count);
    for (before, body, rule) in [
        ("gie; .balign 8", long(8), LoopRule::InterruptsOff),
        ("gid; .balign 8", long(6), LoopRule::Length),
        ("gid; .balign 8", long(9), LoopRule::Alignment),
        ("gid; .balign 8; nop; nop", long(9), LoopRule::Alignment),
        ("gid; .balign 8", "nop; nop;".to_string() + &long(7), LoopRule::Width),
    ] {
        let setup =
            "mov r0, #1f; movts ls, r0; mov r0, #2f-4; movts le, r0; mov r0, #3; movts lc, r0";
        assert_eq!(
            cause_on(0, &format!("{setup}; {before}; 1: {body} 2:")),
            Cause::HardwareLoop(rule)
        );
    }
}

#[test]
fn other_cores_go_on_after_a_fault() {
    let mut rig = Rig::new();
    rig.start(3, "nop\n unimpl");
    rig.start(4, "mov r0, #200\n 1: sub r0, r0, #1\n bne 1b");
    assert!(matches!(rig.0.run(10_000), Stop::Fault { core: 3, fault } if fault.pc == 0x102));
    assert_eq!(rig.finish(), [4]);
}

#[test]
fn the_host_reaches_only_what_exists() {
    let chip = &mut Rig::new().0;
    let unmapped = |address| Err(AccessError::Unmapped { address });
    assert_eq!(chip.read(0x100, &mut [0]), unmapped(0x100));
    assert_eq!(chip.write(global(0, 0x7FFF), &[0; 2]), unmapped(global(0, 0x8000)));
    assert_eq!(chip.read(0x8FFF_FFFF, &mut [0; 2]), unmapped(0x9000_0000));
    let address = global(0, 0xF_0400);
    assert_eq!(chip.write(address, &[0]), Err(AccessError::RegisterWidth { address }));

    let bytes: Vec<u8> = (0..=255).collect();
    for address in [global(7, 0x1235), DRAM + 0x3FFD] {
        let mut copy = [0; 256];
        chip.write(address, &bytes).and(chip.read(address, &mut copy)).unwrap();
        assert_eq!(bytes, copy);
    }
}

#[test]
fn meshes_lie_west_of_dram_and_large_ones_are_refused() {
    assert_eq!(Mesh::new(4, 4), Ok(Mesh::default()));
    assert_eq!(
        [0, 1, 4, 15].map(|core| Mesh::default().core_id(core)),
        [0x808, 0x809, 0x848, 0x8CB]
    );
    for (rows, columns) in [(0, 4), (4, 0), (64, 1), (1, 33), (33, 32), (u32::MAX, u32::MAX)] {
        assert!(Mesh::new(rows, columns).is_err());
    }
    for (rows, columns) in [(1, 1), (32, 32), (63, 16), (1, 32)] {
        let mesh = Mesh::new(rows, columns).unwrap();
        for core in 0..mesh.cores() {
            let id = mesh.core_id(core);
            assert!((1..4096).contains(&id) && id % 64 < 32 && mesh.index_of(id) == Some(core));
        }
    }
}
