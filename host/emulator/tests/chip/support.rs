//! Loading and watching programs.

use eshmem_emulator::{Detail, Emulator, Fault, Mesh, Options, Stop};
use eshmem_isa::{Register, Special};

pub const DRAM: u32 = 0x8E00_0000;
/// Where programs keep data. It starts out zero, up to the end of SRAM.
pub const DATA: u32 = 0x4000;

/// Assembly that puts `value` in `register`.
pub fn set(register: &str, value: u32) -> String {
    format!("mov {register}, #{}\n movt {register}, #{}\n", value & 0xFFFF, value >> 16)
}

/// The global address of `offset` in a core of the default mesh.
pub fn global(core: usize, offset: u32) -> u32 {
    Mesh::default().core_id(core) << 20 | offset
}

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    pub fn word(&mut self) -> u32 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        ((mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB) >> 32) as u32
    }

    pub fn below(&mut self, limit: u32) -> u32 {
        self.word() % limit
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize]
    }
}

pub struct Rig(pub Emulator);

impl Rig {
    pub fn new() -> Self {
        Self::with(Mesh::default(), None, false)
    }

    pub fn chaotic(seed: u64) -> Self {
        Self::with(Mesh::default(), Some(seed), false)
    }

    pub fn with(mesh: Mesh, chaos: Option<u64>, plain_stepper: bool) -> Self {
        let mut options = Options::default();
        options.chaos = chaos;
        options.plain_stepper = plain_stepper;
        // Some of the runs that are compared with the plain stepper are observed too.
        if !plain_stepper && let Some(seed) = chaos {
            options.detail =
                [Detail::Nothing, Detail::Accesses, Detail::Instructions][seed as usize / 3 % 3];
        }
        Self::with_options(mesh, options)
    }

    pub fn with_options(mesh: Mesh, options: Options) -> Self {
        let mut rig = Self(Emulator::new(mesh, options));
        for core in 0..mesh.cores() {
            rig.write(core, DATA, &[0; 0x4000]);
        }
        rig
    }

    /// Runs `body` on core 0 to its end.
    pub fn running(body: &str) -> Self {
        let mut rig = Self::new();
        rig.start(0, body);
        rig.finish();
        rig
    }

    /// Starts `body` at 0x100, outside any interrupt, and ends it with TRAP 3. A label `vectorN`
    /// handles interrupt N.
    pub fn start(&mut self, core: usize, body: &str) {
        let mut text = String::from("b.l start\n");
        for number in 1..10 {
            let label = format!("vector{number}");
            text +=
                &if body.contains(&label) { format!("b.l {label}\n") } else { ".word 0\n".into() };
        }
        text += "start: mov r63, #0x100\n movts iret, r63\n rti\n .org 0x100\n";
        let text = format!("{text}{body}\n trap 3\n");
        let code = eshmem_isa::assemble(&text, 0, |_| None)
            .unwrap_or_else(|error| panic!("{error}\n{text}"));
        self.write(core, 0, &code.bytes);
        self.set_special(core, Special::ILATST, 1);
    }

    /// Runs until nothing can happen, and gives the cores that halted.
    pub fn finish(&mut self) -> Vec<usize> {
        let mut halted = Vec::new();
        loop {
            match self.0.run(10_000_000) {
                Stop::Halted(cores) => halted.extend(cores),
                Stop::Stuck => return halted,
                other => panic!("{other:?}"),
            }
        }
    }

    pub fn fault(&mut self) -> Fault {
        loop {
            match self.0.run(100_000) {
                Stop::Fault { fault, .. } => return fault,
                Stop::Halted(_) => {}
                other => panic!("no fault, but {other:?}"),
            }
        }
    }

    fn base(&self, core: usize) -> u32 {
        self.0.mesh().core_id(core) << 20
    }

    pub fn write(&mut self, core: usize, offset: u32, bytes: &[u8]) {
        self.0.write(self.base(core) + offset, bytes).unwrap();
    }

    pub fn write_words(&mut self, core: usize, offset: u32, words: &[u32]) {
        self.write(
            core,
            offset,
            &words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>(),
        );
    }

    pub fn set_special(&mut self, core: usize, special: Special, value: u32) {
        self.write_words(core, special.offset(), &[value]);
    }

    pub fn words_at(&mut self, address: u32, count: usize) -> Vec<u32> {
        let mut bytes = vec![0; 4 * count];
        self.0.read(address, &mut bytes).unwrap();
        bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
    }

    pub fn words(&mut self, core: usize, offset: u32, count: usize) -> Vec<u32> {
        self.words_at(self.base(core) + offset, count)
    }

    pub fn word(&mut self, core: usize, offset: u32) -> u32 {
        self.words(core, offset, 1)[0]
    }

    pub fn register(&mut self, core: usize, number: u8) -> u32 {
        self.word(core, Register::new(number).offset())
    }

    pub fn special(&mut self, core: usize, special: Special) -> u32 {
        self.word(core, special.offset())
    }
}
