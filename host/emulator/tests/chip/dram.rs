//! Where the eLink and DRAM do not behave as memory should.

use eshmem_emulator::{Cause, Mesh, Options};

use crate::support::{DATA, DRAM, Rig, global, set};

fn weak() -> Rig {
    let mut options = Options::default();
    options.weak_dram = true;
    let mut rig = Rig::with_options(Mesh::default(), options);
    rig.0.write(DRAM, &[0; 8]).unwrap();
    rig
}

#[test]
fn a_read_of_weak_dram_passes_the_cores_own_write_which_still_lands_in_order() {
    let mut rig = weak();
    let writes = "mov r2, #1\n str r2, [r1]\n mov r2, #2\n str r2, [r1]\n";
    let wait = "1: ldr r3, [r1]\n sub r3, r3, #2\n bne 1b";
    rig.start(0, &format!("{}{writes} ldr r0, [r1]\n {wait}", set("r1", DRAM)));
    assert_eq!(rig.finish(), [0]);
    assert_eq!((rig.register(0, 0), rig.words_at(DRAM, 1)[0]), (0, 2));
}

#[test]
fn three_doublewords_in_a_row_to_one_address_fault_at_the_store() {
    let mut rig = Rig::new();
    rig.start(0, &(set("r2", DRAM) + "b 1f\n .org 0x200\n 1:" + &"strd r0, [r2]\n".repeat(3)));
    let fault = rig.fault();
    assert_eq!((fault.pc, fault.cause), (0x204, Cause::RepeatedDramStore { address: DRAM }));
    assert!(fault.to_string().contains("burst erratum"));
}

#[test]
fn dma_can_make_that_burst_too() {
    let mut rig = Rig::new();
    rig.write_words(0, DATA, &[0x63, 8, 0x1_0004, 0, DATA, DRAM]);
    rig.start(0, &(set("r0", DATA << 16 | 8) + "movts dma0config, r0"));
    assert_eq!(rig.fault().cause, Cause::RepeatedDramStore { address: DRAM });
}

#[test]
fn stores_that_make_no_such_burst_are_let_through() {
    let pause = format!("strd r0, [r2]\n{}", "nop\n".repeat(40));
    for (address, body, times) in [
        (DRAM, "strd r0, [r2]\n", 2),
        (DRAM, "str r0, [r2]\n", 8),
        (DRAM, "strd r0, [r2]\n strd r0, [r2], #1\n", 8),
        (DRAM, "strd r0, [r2]\n ldr r3, [r2]\n", 8),
        (DRAM, &pause, 8),
        (global(1, DATA), "strd r0, [r2]\n", 8),
    ] {
        let mut rig = Rig::new();
        rig.start(0, &(set("r2", address) + &body.repeat(times)));
        assert_eq!(rig.finish(), [0], "{body}");
    }
}
