//! Remote accesses: what they do, what they cost, and in which order they land.

use eshmem_emulator::Mesh;
use eshmem_isa::Special;

use crate::support::{DATA, DRAM, Rig, global, set};

const WAIT_FOR_R1: &str = "1: ldr r0, [r1]\n sub r0, r0, #0\n beq 1b\n";

/// On how many of 100 seeds `happens` does.
fn seeds_where(happens: impl Fn(&mut Rig) -> bool) -> usize {
    (0..100).filter(|&seed| happens(&mut Rig::chaotic(seed))).count()
}

#[test]
fn a_read_takes_three_cycles_a_hop() {
    let cycles =
        |core| Rig::running(&(set("r1", global(core, DATA)) + "ldr r0, [r1]")).0.counters(0).cycles;
    assert_eq!(
        [1, 4, 5, 3, 7, 11, 15].map(|core| cycles(core) - cycles(0)),
        [3, 3, 6, 9, 12, 15, 18]
    );
}

#[test]
fn every_size_crosses_the_mesh_and_the_elink() {
    for address in [global(9, DATA), DRAM + 0x12_3450] {
        let rig = &mut Rig::running(&format!(
            "{}{}{} strd r2, [r1], #1\n strb r2, [r1, #-3]\n strh r3, [r1, #-3]
             mov r0, #500\n 1: sub r0, r0, #1\n bne 1b\n ldrd r4, [r1, #-1]\n ldrb r6, [r1, #-1]",
            set("r1", address),
            set("r2", 0x4433_2211),
            set("r3", 0x8877_6655)
        ));
        assert_eq!(rig.words(0, 0xF_0010, 3), [0x6655_2211, 0x8877_1155, 0x88]);
    }
}

#[test]
fn testset_makes_a_lock() {
    for seed in 0..5 {
        let mut rig = Rig::chaotic(seed);
        let lock = "1: mov r0, #1\n testset r0, [r1, r2]\n sub r0, r0, #0\n bne 1b";
        let count = "ldr r3, [r1, #1]\n add r3, r3, #1\n str r3, [r1, #1]";
        let pass = format!("{lock}\n {count}\n str r2, [r1]\n sub r4, r4, #1\n bne 1b");
        let program = set("r1", global(6, DATA)) + "mov r2, #0\n mov r4, #10\n" + &pass;
        (0..16).for_each(|core| rig.start(core, &program));
        rig.finish();
        assert_eq!(rig.words(6, DATA, 2), [0, 160]);
    }
}

#[test]
fn chaos_lets_a_read_or_a_testset_pass_a_write() {
    for read in ["ldr r0, [r1]", "mov r0, #0\n testset r0, [r1, r0]"] {
        let stale = seeds_where(|rig| {
            rig.start(0, &(set("r1", global(5, DATA)) + "str r1, [r1]\n" + read));
            rig.finish();
            rig.register(0, 0) == 0
        });
        assert!((20..80).contains(&stale), "{stale}");
    }
}

#[test]
fn chaos_lets_writes_to_different_cores_land_far_out_of_order() {
    let overtaken = seeds_where(|rig| {
        let (data, flag) = (set("r2", global(1, DATA)), set("r3", global(15, DATA)));
        let delay = |passes| format!("mov r0, #{passes}\n 1: sub r0, r0, #1\n bne 1b\n");
        rig.start(0, &format!("{data}{flag}{} str r2, [r2]\n str r3, [r3]", delay(1000)));
        rig.start(15, &format!("mov r1, #{DATA}\n {WAIT_FOR_R1}{}{data} ldr r0, [r2]", delay(60)));
        rig.finish();
        rig.register(15, 0) == 0
    });
    assert!(overtaken >= 5, "{overtaken}");
}

#[test]
fn writes_from_one_core_to_another_stay_in_order() {
    let disorder = seeds_where(|rig| {
        let count_up = "mov r0, #0\n 1: add r0, r0, #1\n str r0, [r1]\n sub r2, r0, #200\n bne 1b";
        rig.start(0, &(set("r1", global(10, DATA)) + count_up));
        let watch = "1: mov r3, r0\n ldr r0, [r1]\n sub r2, r0, r3\n blt 2f\n sub r2, r0, #200\n bne 1b\n 2:";
        rig.start(10, &format!("mov r1, #{DATA}\n mov r0, #0\n {watch}"));
        rig.finish();
        rig.register(10, 0) != 200
    });
    assert_eq!(disorder, 0);
}

#[test]
fn a_load_from_dram_follows_the_cores_own_store() {
    let stale = seeds_where(|rig| {
        rig.start(0, &(set("r1", DRAM) + &"str r1, [r1], #1\n".repeat(20) + "ldr r0, [r1, #-1]"));
        rig.finish();
        rig.register(0, 0) != DRAM + 76
    });
    assert_eq!(stale, 0);
}

#[test]
fn a_seed_staggers_the_starts_and_always_alike() {
    let order = |seed| {
        let mut rig = Rig::chaotic(seed);
        (0..16).for_each(|core| rig.start(core, "nop"));
        (rig.finish(), rig.0.now())
    };
    assert_eq!(order(1), order(1));
    assert_ne!(order(1).0, order(2).0);
}

#[test]
fn a_crowded_link_is_shared_in_turns_and_holds_up_its_senders() {
    let mut rig = Rig::new();
    let flood = set("r1", global(3, DATA)) + ".rept 1000\n strd r2, [r1]\n .endr";
    [0, 1, 2, 7].into_iter().for_each(|core| rig.start(core, &flood));
    rig.finish();
    // Core 3 takes a packet a cycle, from its two neighbours in turn; core 2's router does the same.
    let thousands = [0, 1, 2, 7].map(|core| (rig.0.counters(core).cycles + 250) / 500);
    assert_eq!(thousands, [8, 8, 6, 4]);
    assert!(rig.0.counters(0).stalls.remote_store > 2900);
}

#[test]
fn incoming_writes_take_their_bank_from_the_core() {
    let bank_stalls = |offset| {
        let mut rig = Rig::new();
        rig.start(0, &(set("r1", global(1, offset)) + ".rept 100\n str r2, [r1]\n .endr"));
        rig.start(1, &format!("mov r1, #{DATA}\n .rept 200\n ldr r2, [r1]\n ldr r3, [r1]\n .endr"));
        rig.finish();
        rig.0.counters(1).stalls.bank
    };
    assert_eq!([bank_stalls(DATA + 64), bank_stalls(0x6000)], [100, 0]);
}

#[test]
fn code_runs_from_dram_and_from_another_core() {
    for (address, cycles_a_line) in [(DRAM + 0x40, 480..560), (global(1, DATA), 12..24)] {
        let mut rig = Rig::new();
        let code = eshmem_isa::assemble(
            "nop\n .rept 40\n add.l r0, r0, #1\n .endr\n rts",
            address,
            |_| None,
        );
        rig.0.write(address, &code.unwrap().bytes).unwrap();
        rig.start(0, &(set("r1", address) + "mov r0, #0\n jalr r1"));
        rig.finish();
        assert_eq!(rig.register(0, 0), 40);
        assert!(cycles_a_line.contains(&(rig.0.counters(0).stalls.remote_fetch / 21)));
    }
}

#[test]
fn a_core_reads_and_writes_the_registers_of_another() {
    let mut rig = Rig::new();
    rig.start(6, "idle\n vector9: mov r5, #1");
    assert_eq!(rig.finish(), []);
    let [id, latch] = [Special::COREID, Special::ILATST].map(|special| global(6, special.offset()));
    rig.start(
        0,
        &(set("r1", id) + "ldr r2, [r1]\n mov r0, #0x200\n" + &set("r1", latch) + "str r0, [r1]"),
    );
    rig.finish();
    assert_eq!((rig.register(0, 2), rig.register(6, 5)), (0x84A, 1));
}

#[test]
fn a_multicast_reaches_its_subscribers_and_a_message_interrupts() {
    let mut rig = Rig::new();
    [3, 9].into_iter().for_each(|core| rig.set_special(core, Special::MULTICAST, 0x123));
    let store = |mode: u32, address| {
        set("r1", address) + &format!("mov r0, #{mode}\n movts config, r0\n str r0, [r1]\n")
    };
    rig.start(0, &(store(0x3000, 0x1230_0000 | DATA) + &store(0xC000, global(5, DATA))));
    rig.start(5, "idle\n vector5:");
    assert_eq!(rig.finish().len(), 2);
    assert_eq!([3, 4, 5, 9].map(|core| rig.word(core, DATA)), [0x3000, 0, 0xC000, 0x3000]);
}

#[test]
fn a_mesh_monitor_counts_passing_packets() {
    let mut rig = Rig::new();
    for (special, value) in [(Special::MESHCONFIG, 0xCD0), (Special::CONFIG, 0xFE0)] {
        rig.set_special(1, special, value);
    }
    rig.write_words(1, Special::CTIMER0.offset(), &[100, 100]);
    rig.start(0, &(set("r1", global(2, DATA)) + ".rept 7\n str r2, [r1]\n .endr\n ldr r2, [r1]"));
    rig.finish();
    assert_eq!(rig.words(1, Special::CTIMER0.offset(), 2), [100 - 8, 100 - 1]);
}

#[test]
fn every_core_of_the_largest_meshes_reaches_dram_and_the_far_corner() {
    for (rows, columns) in [(32, 32), (63, 16)] {
        let mesh = Mesh::new(rows, columns).unwrap();
        let mut rig = Rig::with(mesh, None, false);
        let bases = set("r1", DRAM) + &set("r2", mesh.core_id(0) << 20 | DATA);
        let program = bases
            + "movfs r0, coreid\n lsl r3, r0, #2\n str r0, [r1, r3]\n ldr r4, [r1, r3]\n str r4, [r2, r3]";
        (0..mesh.cores()).for_each(|core| rig.start(core, &program));
        assert_eq!(rig.finish().len(), mesh.cores());
        let words = rig.words(0, DATA, 4096);
        assert!(
            (0..mesh.cores()).map(|core| mesh.core_id(core)).all(|id| words[id as usize] == id)
        );
    }
}

#[test]
fn a_booked_packet_takes_as_long_as_one_that_the_routers_carry() {
    let cycles = |is_monitored: bool, address: u32, access: &str| {
        let mut rig = Rig::new();
        // A monitor counts in the routers, so with one on they carry everything.
        rig.set_special(3, eshmem_isa::Special::MESHCONFIG, if is_monitored { 0x20 } else { 0 });
        rig.start(5, &(set("r1", address) + access));
        rig.finish();
        (rig.0.counters(5), rig.0.now())
    };
    for address in (0..16).map(|core| global(core, DATA)).chain([DRAM]) {
        for access in ["ldr r0, [r1]\n ldr r0, [r1]", "str r0, [r1]\n str r0, [r1]"] {
            let [booked, carried] = [false, true].map(|it| cycles(it, address, access));
            assert_eq!(booked, carried, "{access} at {address:#x}");
        }
    }
}
