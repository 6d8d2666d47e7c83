//! Seeded delays. Each one is something that the hardware's ordering rules allow.

use crate::Options;

const LONG_POLL: u32 = 1000;

/// SplitMix64. It is spelled out so that a seed means the same run in every release.
#[derive(Clone)]
pub(crate) struct Random(pub u64);

impl Random {
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ mixed >> 31
    }
}

/// The source of extra cycles. By default there are none.
#[derive(Clone)]
pub(crate) struct Chaos {
    random: Option<Random>,
    weak_dram: Option<Random>,
}

impl Chaos {
    pub fn new(options: &Options) -> Self {
        let weak_dram = options.weak_dram.then(|| Random(!options.chaos.unwrap_or(0)));
        Self { random: options.chaos.map(Random), weak_dram }
    }

    pub fn is_on(&self) -> bool {
        self.random.is_some()
    }

    /// What decides the delays to come.
    pub fn state(&self) -> impl Iterator<Item = u64> {
        self.random.iter().chain(&self.weak_dram).map(|random| random.0)
    }

    pub fn delays_writes(&self) -> bool {
        self.is_on() || self.has_weak_dram()
    }

    pub fn has_weak_dram(&self) -> bool {
        self.weak_dram.is_some()
    }

    /// How much later a write lands in weak DRAM: after the next read, and often after several.
    pub fn dram_delay(&mut self) -> u64 {
        self.weak_dram.as_mut().map_or(0, |random| 256 + random.next() % 2048)
    }

    /// How late a core starts.
    pub fn start_delay(&mut self) -> u64 {
        self.delay(&[(4, 16), (4, 400), (8, 4000)])
    }

    /// How late a write lands. The long tail outlasts a whole barrier.
    pub fn write_delay(&mut self) -> u64 {
        self.delay(&[(3, 32), (3, 256), (2, 2048)])
    }

    /// How late a read leaves. Most are prompt, so that they pass writes. So is one that `repeats`
    /// the last for long, which lets the time of a long wait be skipped.
    pub fn read_delay(&mut self, repeats: u32) -> u64 {
        if repeats < LONG_POLL { self.delay(&[(2, 16), (1, 256)]) } else { 0 }
    }

    /// How long a core is held up after a remote store.
    pub fn store_pause(&mut self) -> u64 {
        self.delay(&[(1, 128)])
    }

    /// How late a DMA descriptor starts.
    pub fn dma_delay(&mut self) -> u64 {
        self.delay(&[(4, 64), (4, 1024)])
    }

    /// Each pair is a chance in sixteenths and a longest delay. The remaining chance gives none.
    fn delay(&mut self, odds: &[(u64, u64)]) -> u64 {
        let Some(random) = &mut self.random else { return 0 };
        let draw = random.next();
        let mut sixteenth = draw % 16;
        for &(chance, longest) in odds {
            if sixteenth < chance {
                return 1 + (draw >> 8) % longest;
            }
            sixteenth -= chance;
        }
        0
    }
}
