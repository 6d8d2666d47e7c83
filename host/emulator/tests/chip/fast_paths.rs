//! The fast paths against the plain stepper, on random programs that keep disturbing each other.

use eshmem_emulator::{Mesh, Stop};
use eshmem_isa::Special;

use crate::support::{DATA, DRAM, Random, Rig, global, set};

/// Data in each bank, including the code's.
const BUFFERS: [u32; 4] = [0x1F00, 0x2100, DATA, 0x6000];
const ROUTINES: u32 = 0x5000;
const DESCRIPTOR: u32 = 0x7000;

struct Generator {
    random: Random,
    mesh: Mesh,
}

impl Generator {
    fn register(&mut self) -> u32 {
        self.random.pick(&[0, 1, 2, 3, 4, 5, 16, 17])
    }

    fn local(&mut self) -> u32 {
        self.random.pick(&BUFFERS) + 8 * self.random.below(3)
    }

    fn on_chip(&mut self) -> u32 {
        self.mesh.core_id(self.random.below(self.mesh.cores() as u32) as usize) << 20 | self.local()
    }

    fn anywhere(&mut self) -> u32 {
        match self.random.below(12) {
            0 => DRAM + self.local(),
            1..4 => self.local(),
            _ => self.on_chip(),
        }
    }

    /// An instruction that stays within the core. r6 and r7 point to local buffers.
    fn private(&mut self, width: &str) -> String {
        let (d, n, m) = (self.register(), self.register(), self.register());
        let (base, size) = (6 + self.random.below(2), self.random.pick(&["b", "h", "", "d"]));
        match self.random.below(8) {
            0 | 1 => {
                let name = self.random.pick(&["add", "sub", "eor", "and", "lsr"]);
                format!("{name}{width} r{d}, r{n}, r{m}\n")
            }
            2 => format!(
                "{}{width} r{d}, r{n}, r{m}\n",
                self.random.pick(&["fadd", "fmul", "fmadd"])
            ),
            3 => format!("mov{}{width} r{d}, r{n}\n", self.random.pick(&["eq", "gtu", "bne"])),
            4 | 5 => format!("ldr{size}{width} r{}, [r{base}, #1]\n", d & !1),
            6 => format!("str{size}{width} r{}, [r{base}, #1]\n", d & !1),
            _ => format!("mov{width} r{d}, #{}\n", self.random.below(3)),
        }
    }

    fn privates(&mut self, most: u32) -> String {
        (0..=self.random.below(most)).map(|_| self.private("")).collect()
    }

    fn phrase(&mut self) -> String {
        let passes = 1 + self.random.below(40);
        match self.random.below(21) {
            0..3 => set("r6", self.local()) + &set("r7", self.local()) + &self.privates(40),
            3..6 => {
                format!("mov r20, #{passes}\n 1: {} sub r20, r20, #1\n bne 1b\n", self.privates(10))
            }
            6..9 => {
                let stores = "strd r0, [r21]\n".repeat(1 + self.random.below(8) as usize);
                set("r21", self.anywhere()) + "add r0, r0, #1\n" + &stores
            }
            9 => set("r21", self.anywhere()) + "ldr r1, [r21]\n",
            10 => set("r21", self.on_chip()) + "mov r22, #0\n testset r1, [r21, r22]\n",
            11 | 12 => {
                // Spins until the word changes or a handler runs.
                let poll = "ldr r23, [r21]\n eor r23, r23, r22\n orr r23, r23, r30\n beq 1b\n";
                let wait = format!("ldr r22, [r21]\n mov r30, #0\n 1: {} {poll}", self.private(""));
                set("r21", self.local()) + &wait
            }
            13 => {
                let body: String =
                    (0..8 + 2 * self.random.below(20)).map(|_| self.private(".l")).collect();
                let bounds = "mov r21, #1f\n movts ls, r21\n mov r21, #2f-4\n movts le, r21\n";
                format!(
                    "gid\n {bounds} mov r21, #{passes}\n movts lc, r21\n .balign 8\n 1: {body} 2: gie\n"
                )
            }
            14 => {
                let config = 0x63 | self.random.pick(&[0, 0x10, 0x400]);
                let words = [config, 0, 0x1_0000 + passes, 0, self.anywhere(), self.anywhere()];
                let fill =
                    |(index, &word)| set("r22", word) + &format!("str r22, [r21, #{index}]\n");
                let fill: String = words.iter().enumerate().map(fill).collect();
                let start = format!("movts dma{}config, r21\n", self.random.below(2));
                set("r21", DESCRIPTOR) + &fill + &set("r21", DESCRIPTOR << 16 | 8) + &start
            }
            15 => {
                let timer1 = self.random.pick(&[0, 0, 0, 0, 2, 4, 8, 11]) << 8;
                let config = 0x10 | timer1 | self.random.pick(&[0, 1, 8, 0x8_0000]);
                set("r21", config) + "movts config, r21\n mov r21, #70\n movts ctimer1, r21\n"
            }
            16 => {
                let ilatst = self.on_chip() & 0xFFF0_0000 | Special::ILATST.offset();
                set("r21", ilatst) + "mov r22, #0x200\n str r22, [r21]\n"
            }
            17 => {
                // Rewrites the constant of the next MOV, in this core or through the mesh.
                let core =
                    self.random.pick(&["mov r22, #0\n", "movfs r22, coreid\n lsl r22, r22, #20\n"]);
                let patch =
                    "ldrh r23, [r21]\n mov r24, #0x20\n eor r23, r23, r24\n strh r23, [r21, r22]\n";
                format!("mov r21, #1f\n {core} {patch} add r2, r2, r3\n 1: mov r3, #1\n")
            }
            18 => format!("movfs r4, {}\n", self.random.pick(&["ctimer0", "config", "dma0status"])),
            19 => {
                // Calls a copy of a few instructions that lies in DRAM or in a core.
                let body = eshmem_isa::assemble(&(self.privates(6) + "rts"), 0, |_| None).unwrap();
                let place = self.random.pick(&[DRAM, self.mesh.core_id(0) << 20]) + ROUTINES;
                let place = place + 64 * self.random.below(16) + 2 * self.random.below(4);
                let copy = |(index, half): (usize, &[u8; 2])| {
                    format!("mov r22, #{}\n strh r22, [r21, #{index}]\n", u16::from_le_bytes(*half))
                };
                let copy: String = body.bytes.as_chunks().0.iter().enumerate().map(copy).collect();
                set("r21", place) + &copy + &"ldrh r22, [r21]\n".repeat(2) + "jalr r21\n"
            }
            _ => self.random.pick(&["trap 0\n", ".balign 8\n gie\n idle\n", "bl leaf\n"]).into(),
        }
    }

    fn program(&mut self) -> String {
        let period = 300 + self.random.below(3000);
        let body: String = (0..=self.random.below(25)).map(|_| self.phrase()).collect();
        let pointers = set("r6", self.local()) + &set("r7", self.local());
        format!(
            "{pointers} mov r31, #{period}\n movts ctimer0, r31\n mov r21, #0x10\n movts config, r21
            again: {body} b again
            leaf: rts
            vector3: movts ctimer0, r31
            vector1: vector4: vector5: vector6: vector7: vector9: mov r30, #1\n rti"
        )
    }
}

/// Runs both chips to the same cycle and compares all that the host can see.
fn run_side_by_side(fast: &mut Rig, plain: &mut Rig, random: &mut Random, end: u64, case: u64) {
    let cores = fast.0.mesh().cores();
    let compare = |fast: &mut Rig, plain: &mut Rig, core: usize| {
        assert_eq!(fast.0.calls(core), plain.0.calls(core), "case {case}");
        let context = format!("case {case}, core {core}, cycle {}", fast.0.now());
        assert_eq!(fast.0.counters(core), plain.0.counters(core), "{context}");
        for (offset, words) in [(0xF_0000, 0x200), (0, 0x2000)] {
            let both =
                fast.words(core, offset, words).into_iter().zip(plain.words(core, offset, words));
            let difference =
                (offset..).step_by(4).zip(both).find(|(_, (fast, plain))| fast != plain);
            assert!(difference.is_none(), "{context}: {difference:x?}");
        }
    };
    while fast.0.now() < end {
        let budget = 1 + u64::from(random.below(5000));
        if budget % 8 == 0 {
            fast.0 = fast.0.clone();
        }
        let stop = fast.0.run(budget);
        if stop == Stop::Stuck {
            let rest = plain.0.run(fast.0.now() - plain.0.now());
            assert!(matches!(rest, Stop::Stuck | Stop::BudgetSpent), "case {case}: {rest:?}");
            break;
        }
        assert_eq!((&stop, fast.0.now()), (&plain.0.run(budget), plain.0.now()), "case {case}");
        if let Stop::Halted(halted) = stop {
            for core in halted {
                fast.set_special(core, Special::DEBUGCMD, 0);
                plain.set_special(core, Special::DEBUGCMD, 0);
            }
        }
        compare(fast, plain, random.below(cores as u32) as usize);
    }
    (0..cores).for_each(|core| compare(fast, plain, core));
    assert!(fast.words_at(DRAM, 0x2000) == plain.words_at(DRAM, 0x2000), "case {case}");
}

fn pair(mesh: Mesh, case: u64) -> [Rig; 2] {
    [false, true].map(|plain| Rig::with(mesh, (case % 3 == 2).then_some(case), plain))
}

#[test]
fn fast_paths_and_the_plain_stepper_give_identical_cycles_and_state() {
    let mut instructions = 0;
    for case in 0..150 {
        let mut random = Random(case);
        let mesh = Mesh::new(1 + random.below(3), 1 + random.below(3)).unwrap();
        let mut generator = Generator { random: Random(!case), mesh };
        let [mut fast, mut plain] = pair(mesh, case);
        for core in 0..mesh.cores() {
            let program = generator.program();
            fast.start(core, &program);
            plain.start(core, &program);
        }
        run_side_by_side(&mut fast, &mut plain, &mut random, 30_000, case);
        instructions += fast.0.counters(0).instructions;
    }
    assert!(instructions > 700_000, "the programs end too soon: {instructions}");
}

#[test]
fn random_bytes_as_a_program_neither_panic_nor_hang() {
    let mesh = Mesh::new(2, 2).unwrap();
    for case in 0..300 {
        let mut random = Random(case);
        let mut rigs = pair(mesh, case);
        for core in 0..mesh.cores() {
            let words: Vec<u32> = (0..0x2000).map(|_| random.word()).collect();
            // Registers that point somewhere let the program get past its first access.
            let pointer = |random: &mut Random| {
                let base = random.pick(&[
                    0,
                    0,
                    mesh.core_id(3) << 20,
                    mesh.core_id(0) << 20 | 0xF_0400,
                    DRAM,
                ]);
                base + 8 * random.below(0x80)
            };
            let registers: Vec<u32> = (0..64).map(|_| pointer(&mut random)).collect();
            for rig in &mut rigs {
                rig.write_words(core, 0, &words);
                rig.write_words(core, 0xF_0000, &registers);
                rig.set_special(core, Special::ILATST, 1);
            }
        }
        let [fast, plain] = &mut rigs;
        run_side_by_side(fast, plain, &mut random, 20_000, case);
    }
}

#[test]
fn random_register_writes_neither_panic_nor_hang() {
    let mesh = Mesh::new(1, 2).unwrap();
    for case in 0..200 {
        let mut generator = Generator { random: Random(case), mesh };
        let mut rig = Rig::with(mesh, (case % 2 == 0).then_some(case), false);
        rig.start(0, &generator.program());
        rig.start(1, &generator.program());
        for _ in 0..200 {
            let special =
                Special::new(generator.random.below(4) as u8, generator.random.below(19) as u8);
            let choices = [0, 1, generator.anywhere(), generator.random.word(), 0x1_0003];
            let value = generator.random.pick(&choices);
            rig.set_special(generator.random.below(2) as usize, special, value);
            let before = rig.0.now();
            rig.0.run(100);
            assert!(rig.0.now() <= before + 100);
        }
    }
}

#[test]
fn a_spinning_core_is_stuck_until_the_host_writes_and_then_has_counted_every_cycle() {
    let mut rig = Rig::new();
    rig.start(0, &format!("mov r1, #{DATA}\n 1: ldr r0, [r1]\n sub r0, r0, #0\n beq 1b"));
    rig.start(1, &(set("r0", 1_000_000) + "1: sub r0, r0, #1\n bne 1b"));
    assert_eq!(rig.finish(), [1]);
    rig.write_words(0, DATA, &[1]);
    assert_eq!(rig.finish(), [0]);
    let (spinner, worker) = (rig.0.counters(0), rig.0.counters(1));
    assert!((0..20).contains(&(spinner.cycles - worker.cycles)));
    assert!(spinner.instructions.abs_diff(spinner.cycles * 3 / 7) < 10);
}

/// Core 0 sleeps for `cycles` and then sets a flag. The others wait for it, each in its own way.
fn sleeper_and_waiters(rig: &mut Rig, cycles: u32) {
    let (flag, lock) = (set("r1", global(0, DATA)), set("r1", global(0, DATA + 4)));
    let poll = "1: ldr r0, [r1]\n sub r0, r0, #0\n beq 1b";
    let timer = set("r0", cycles) + "movts ctimer0, r0\n mov r0, #0x10\n movts config, r0\n";
    let wake = |address| set("r1", address) + "str r0, [r1]\n";
    let flags = [DATA, global(3, DATA), DRAM].map(wake).concat();
    let unlock = format!("{lock} mov r0, #0\n str r0, [r1]");
    rig.0.write(DRAM, &[0; 4]).unwrap();
    rig.write_words(0, DATA + 4, &[1]);
    rig.start(0, &format!("{timer} idle\n {flags}{unlock}\n trap 3\n vector3: rti"));
    rig.start(1, &(flag + poll));
    rig.start(
        2,
        &(lock + "mov r2, #0\n 1: mov r0, #1\n testset r0, [r1, r2]\n sub r0, r0, #0\n bne 1b"),
    );
    rig.start(3, &(set("r1", DATA) + poll));
    rig.start(4, &(set("r1", DRAM) + poll));
}

#[test]
fn waiters_beside_a_sleeper_count_every_cycle_as_the_plain_stepper_does() {
    for case in [0, 2] {
        let [mut fast, mut plain] = pair(Mesh::default(), case);
        [&mut fast, &mut plain].into_iter().for_each(|rig| sleeper_and_waiters(rig, 3_000_000));
        for rig in [&mut fast, &mut plain] {
            assert_eq!(rig.finish().len(), 5);
        }
        assert!(fast.0.skipped_cycles() > 1_000_000, "{}", fast.0.skipped_cycles());
        assert_eq!(fast.0.now(), plain.0.now());
        (0..5).for_each(|core| assert_eq!(fast.0.counters(core), plain.0.counters(core)));
    }
}

#[test]
fn a_wait_that_counts_its_turns_is_not_skipped() {
    let mut rig = Rig::new();
    sleeper_and_waiters(&mut rig, 500_000);
    let count = format!("mov r2, #{DATA}\n 1: ldr r0, [r2]\n add r0, r0, #1\n str r0, [r2]");
    rig.start(
        5,
        &format!("{}{count}\n ldr r0, [r1]\n sub r0, r0, #0\n beq 1b", set("r1", global(0, DATA))),
    );
    assert_eq!((rig.finish().len(), rig.0.skipped_cycles()), (6, 0));
}
