//! A run so far, and the chip at any cycle of it.
//!
//! The emulator is deterministic. So a snapshot and the host's writes since then give every later
//! state, with no host and no output.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use eshmem_emulator::{Emulator, Event, Stop};

/// About how much of the host's time it takes to replay from one snapshot to the next.
const SNAPSHOT_INTERVAL: Duration = Duration::from_millis(5);
/// Snapshots times cores, which bounds the host's memory.
const MOST_CORE_SNAPSHOTS: usize = 2048;
const FEWEST_SNAPSHOTS: usize = 8;

pub struct HostWrite {
    /// It comes just before the cores run this cycle, and after the state that bears its number.
    pub cycle: u64,
    pub address: u32,
    pub bytes: Vec<u8>,
}

pub struct History {
    /// The cycles that part the run into slices, from its start to where it has come.
    bounds: Vec<u64>,
    writes: Vec<HostWrite>,
    snapshots: BTreeMap<u64, Emulator>,
    last_snapshot: Instant,
    replay: Emulator,
}

impl History {
    /// Starts from a chip that is loaded and lists its instructions.
    pub fn new(chip: &Emulator) -> Self {
        Self {
            bounds: vec![chip.now()],
            writes: Vec::new(),
            snapshots: BTreeMap::from([(chip.now(), chip.clone())]),
            last_snapshot: Instant::now(),
            replay: chip.clone(),
        }
    }

    pub fn start(&self) -> u64 {
        self.bounds[0]
    }

    pub fn end(&self) -> u64 {
        self.bounds[self.bounds.len() - 1]
    }

    /// Adds the slice that `chip` has just run.
    pub fn extend(&mut self, chip: &Emulator) {
        if chip.now() > self.end() {
            self.bounds.push(chip.now());
            if self.last_snapshot.elapsed() > SNAPSHOT_INTERVAL {
                self.keep(chip.clone());
            }
        }
    }

    pub fn note_write(&mut self, address: u32, bytes: &[u8]) {
        self.writes.push(HostWrite { cycle: self.end(), address, bytes: bytes.into() });
    }

    /// The slice in which `cycle` ran, if it has.
    pub fn slice_at(&self, cycle: u64) -> Option<Range<u64>> {
        let next = self.bounds.partition_point(|&bound| bound <= cycle);
        Some(*self.bounds.get(next.checked_sub(1)?)?..*self.bounds.get(next)?)
    }

    pub fn writes_in(&self, cycles: Range<u64>) -> &[HostWrite] {
        writes_in(&self.writes, cycles)
    }

    /// The chip just before `cycle`.
    pub fn chip_at(&mut self, cycle: u64) -> &mut Emulator {
        let cycle = cycle.clamp(self.start(), self.end());
        let (&taken, snapshot) = self.snapshots.range(..=cycle).next_back().expect("one is first");
        if !(taken..=cycle).contains(&self.replay.now()) {
            self.replay = snapshot.clone();
        }
        self.last_snapshot = Instant::now();
        let mut now = self.replay.now();
        while now < cycle {
            now = self.slice_at(now).map_or(cycle, |slice| slice.end.min(cycle));
            self.run_to(now);
            if self.last_snapshot.elapsed() > SNAPSHOT_INTERVAL {
                self.keep(self.replay.clone());
            }
        }
        &mut self.replay
    }

    /// What the cores did in some cycles of one slice.
    pub fn events_in(&mut self, cycles: Range<u64>) -> Vec<Event> {
        all_events(self.chip_at(cycles.start));
        self.run_to(cycles.end)
    }

    /// Replays within one slice, at whose start alone the host can have written.
    fn run_to(&mut self, end: u64) -> Vec<Event> {
        let chip = &mut self.replay;
        for write in writes_in(&self.writes, chip.now()..end) {
            // One that failed in the run fails again.
            let _ = chip.write(write.address, &write.bytes);
        }
        while chip.now() < end && chip.run(end - chip.now()) != Stop::Stuck {}
        all_events(chip)
    }

    /// Snapshots lie the closer together the nearer they are to the latest.
    fn keep(&mut self, snapshot: Emulator) {
        let (now, cores) = (snapshot.now(), snapshot.mesh().cores());
        self.snapshots.insert(now, snapshot);
        if self.snapshots.len() > FEWEST_SNAPSHOTS.max(MOST_CORE_SNAPSHOTS / cores) {
            let cycles: Vec<u64> = self.snapshots.keys().copied().collect();
            let crowding = |around: &&[u64]| around[1].abs_diff(now) / (around[2] - around[0]);
            let most_crowded = cycles.windows(3).max_by_key(crowding).expect("there are many");
            self.snapshots.remove(&most_crowded[1]);
        }
        self.last_snapshot = Instant::now();
    }
}

fn writes_in(writes: &[HostWrite], cycles: Range<u64>) -> &[HostWrite] {
    let first_at = |cycle| writes.partition_point(|write| write.cycle < cycle);
    &writes[first_at(cycles.start)..first_at(cycles.end)]
}

/// Takes the events that cores are holding back too.
fn all_events(chip: &mut Emulator) -> Vec<Event> {
    for core in 0..chip.mesh().cores() {
        chip.counters(core);
    }
    let mut events = Vec::new();
    chip.take_events(&mut events);
    events
}
