//! The DMA channels.

use eshmem_emulator::Cause;
use eshmem_isa::Special;

use crate::support::{DATA, DRAM, Rig, global, set};

const DESCRIPTORS: u32 = 0x7000;
const OUT: u32 = 0x6000;
const WORDS: u32 = 0x43;
const DOUBLEWORDS: u32 = 0x63;
const MASTER: u32 = 2;
const CHAIN: u32 = 4;
const INTERRUPT: u32 = 0x10;
const MESSAGE: u32 = 0x400;
const WAIT: &str = "1: movfs r0, dma0status\n lsl r0, r0, #28\n bne 1b\n";

fn begin(channel: u32, descriptor: u32) -> String {
    set("r0", descriptor << 16 | 8) + &format!("movts dma{channel}config, r0\n")
}

fn copy(config: u32, source: u32, destination: u32, words: u32) -> [u32; 6] {
    [config, 0x4_0004, 0x1_0000 | words, 0, source, destination]
}

/// Puts the descriptors in core 0, and the words 1 to 64 in cores 0 and 5 and in DRAM.
fn prepare(mut rig: Rig, descriptors: &[[u32; 6]]) -> Rig {
    let bytes: Vec<u8> = (1..=64u32).flat_map(u32::to_le_bytes).collect();
    for address in [global(0, DATA), global(5, DATA), DRAM] {
        rig.0.write(address, &bytes).unwrap();
    }
    rig.write_words(0, DESCRIPTORS, descriptors.as_flattened());
    rig
}

#[test]
fn it_copies_in_every_direction() {
    for source in [DATA, global(5, DATA), DRAM] {
        for destination in [OUT, global(10, OUT), DRAM + OUT] {
            let mut rig =
                prepare(Rig::chaotic(source.into()), &[copy(WORDS, source, destination, 64)]);
            rig.start(0, &begin(1, DESCRIPTORS));
            rig.finish();
            let address = if destination == OUT { global(0, OUT) } else { destination };
            assert_eq!(rig.words_at(address, 64), Vec::from_iter(1..=64));
        }
    }
}

#[test]
fn outer_strides_replace_inner_ones_and_can_step_across_cores() {
    let transpose = [WORDS, 0x8_0004, 0x2_0003, (-12i32 as u32) << 16 | 4, DATA, global(1, OUT)];
    let scatter = [WORDS | 1 << 13, 0x10_0004, 0x1_0003, 0, DATA, global(5, OUT)];
    let mut rig = prepare(Rig::new(), &[transpose, scatter]);
    rig.start(0, &(begin(0, DESCRIPTORS) + &begin(1, DESCRIPTORS + 24)));
    rig.finish();
    assert_eq!(rig.words(1, OUT, 6), [1, 4, 2, 5, 3, 6]);
    assert_eq!([5, 6, 7].map(|core| rig.word(core, OUT)), [1, 2, 3]);
}

#[test]
fn a_chain_ends_with_an_interrupt_here_and_a_message_there() {
    let first = copy(WORDS | CHAIN | (DESCRIPTORS + 24) << 16, DATA, global(2, OUT), 2);
    let second = copy(WORDS | INTERRUPT | MESSAGE, DATA + 40, global(2, OUT + 8), 2);
    let mut rig = prepare(Rig::new(), &[first, second]);
    rig.start(0, &(begin(1, DESCRIPTORS) + "idle\n vector7:"));
    rig.start(2, &format!("mov r1, #{OUT}\n idle\n vector5: ldrd r2, [r1]\n ldrd r4, [r1, #1]"));
    assert_eq!(rig.finish().len(), 2);
    assert_eq!(rig.words(2, 0xF_0008, 4), [1, 2, 11, 12]);
}

#[test]
fn idle_means_that_a_read_has_arrived_only_in_message_mode() {
    for (mode, last_word) in [(0, 0), (MESSAGE, 4)] {
        let mut rig = prepare(Rig::new(), &[copy(WORDS | mode, DRAM, OUT, 4)]);
        rig.start(0, &format!("{}{WAIT} mov r1, #{OUT}\n ldr r2, [r1, #3]", begin(0, DESCRIPTORS)));
        rig.finish();
        assert_eq!(rig.register(0, 2), last_word);
    }
}

#[test]
fn chaos_lets_a_store_pass_a_finished_transfer() {
    let passes = |seed| {
        let mut rig = prepare(Rig::chaotic(seed), &[copy(WORDS, DATA, global(1, OUT), 1)]);
        rig.start(
            0,
            &format!("{}{}{WAIT} str r1, [r1]", set("r1", global(1, OUT)), begin(0, DESCRIPTORS)),
        );
        rig.finish();
        rig.word(1, OUT) == 1
    };
    assert!((0..50).filter(|&seed| passes(seed)).count() >= 5);
}

#[test]
fn a_slave_moves_what_is_written_to_its_port() {
    let mut rig = prepare(Rig::new(), &[copy(WORDS & !MASTER, 0, OUT, 2)]);
    rig.start(0, &(begin(0, DESCRIPTORS) + "idle"));
    rig.finish();
    assert_eq!(rig.special(0, Special::DMA0STATUS), DESCRIPTORS << 16 | 6);
    let port = set("r1", global(0, Special::DMA0AUTO0.offset()));
    rig.start(1, &(port + "mov r0, #8\n str r0, [r1]\n mov r0, #9\n str r0, [r1]"));
    rig.finish();
    assert_eq!((rig.words(0, OUT, 2), rig.special(0, Special::DMA0STATUS) & 0xF), (vec![8, 9], 0));
}

#[test]
fn it_writes_at_half_rate_and_reads_at_a_ninth() {
    let cycles = |source, destination, count: u32| {
        let descriptor = [DOUBLEWORDS, 0x8_0008, 0x1_0000 | count, 0, source, destination];
        let mut rig = prepare(Rig::new(), &[descriptor]);
        rig.start(0, &begin(0, DESCRIPTORS));
        rig.finish();
        rig.0.now()
    };
    assert_eq!(cycles(DATA, global(1, OUT), 200) - cycles(DATA, global(1, OUT), 100), 200);
    assert_eq!(cycles(global(1, DATA), OUT, 200) - cycles(global(1, DATA), OUT, 100), 900);
}

#[test]
fn it_pauses_for_a_movfs_but_not_for_a_poll_of_its_own_status() {
    let cycles = |meanwhile: &str| {
        let descriptor = [DOUBLEWORDS, 0x8_0008, 0x1_0200, 0, DATA, global(1, OUT)];
        let mut rig = prepare(Rig::new(), &[descriptor]);
        let status = set("r1", global(0, Special::DMA0STATUS.offset()));
        let settle = "nop\n".repeat(20);
        rig.start(0, &(status + &begin(0, DESCRIPTORS) + &settle + &meanwhile.repeat(10)));
        rig.finish();
        rig.0.now()
    };
    let alone = cycles("");
    assert_eq!(cycles("movfs r0, config\n") - alone, 140);
    assert_eq!([cycles("movfs r0, dma0status\n"), cycles("ldr r0, [r1]\n")], [alone; 2]);
}

#[test]
fn its_registers_keep_what_adaptevas_register_test_writes() {
    for channel in 0..2 {
        let mut rig = Rig::running(&format!(
            "{} movts dma{channel}auto0, r0\n movfs r2, dma{channel}auto1
            movts dma{channel}status, r0\n movfs r3, dma{channel}status",
            set("r0", u32::MAX)
        ));
        assert_eq!([rig.register(0, 2), rig.register(0, 3)], [u32::MAX, 0xFFFF_0000]);
    }
    let mut rig = Rig::new();
    for (name, writable) in [
        (Special::IRET, u32::MAX),
        (Special::IMASK, 0x3FF),
        (Special::IPEND, 0x3FF),
        (Special::CTIMER0, u32::MAX),
        (Special::CTIMER1, u32::MAX),
        (Special::DMA0CONFIG, 0xFFFF_0076),
        (Special::DMA0STRIDE, u32::MAX),
        (Special::DMA0COUNT, u32::MAX),
        (Special::DMA1SRCADDR, u32::MAX),
        (Special::DMA1DSTADDR, u32::MAX),
        (Special::DMA1AUTO0, u32::MAX),
        (Special::DMA1STATUS, 0xFFFF_0000),
    ] {
        let through_mesh = "str r0, [r1]\n ldr r2, [r1]\n mov r0, #0\n str r0, [r1]\n ldr r3, [r1]";
        rig.0.reset();
        rig.start(0, &(set("r0", writable) + &set("r1", global(0, name.offset())) + through_mesh));
        rig.finish();
        assert_eq!([rig.register(0, 2), rig.register(0, 3)], [writable, 0], "{name:?}");
    }
}

#[test]
fn a_bad_descriptor_stops_its_core_and_an_empty_message_read_stalls() {
    for (descriptor, cause) in [
        (copy(WORDS, DATA + 2, OUT, 1), Cause::DmaAddress { channel: 0, address: DATA + 2 }),
        (copy(WORDS, DATA, 0x7FFC, 2), Cause::DmaAddress { channel: 0, address: 0x8000 }),
        (copy(WORDS, DATA, OUT, 0), Cause::DmaCount { channel: 0 }),
    ] {
        let mut rig = prepare(Rig::new(), &[descriptor]);
        rig.start(0, &(begin(0, DESCRIPTORS) + WAIT));
        assert_eq!(rig.fault().cause, cause);
    }
    let mut rig = prepare(Rig::new(), &[copy(WORDS | MESSAGE, DRAM, OUT, 0)]);
    rig.start(0, &begin(0, DESCRIPTORS));
    rig.finish();
    assert_ne!(rig.special(0, Special::DMA0STATUS) & 0xF, 0);
}
