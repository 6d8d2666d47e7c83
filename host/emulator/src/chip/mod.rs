//! The whole chip, in the order of time.
//!
//! Within a cycle, delayed events come first, then the eLink, the routers, booked packets, the
//! timers, the cores and the DMA engines. That order is also each SRAM bank's order of priority.

mod booking;
mod delivery;
mod dma;
mod elink;
mod events;
mod journal;
mod packet;
mod registers;
mod repeat;
mod router;
mod survey;
mod timers;
mod turn;
mod warm;

use std::collections::VecDeque;

pub(crate) use survey::Survey;

use crate::agenda::Agenda;
use crate::chaos::Chaos;
use crate::core::{Code, Core};
use crate::fault::Fault;
use crate::memory::Dram;
use crate::mesh::Mesh;
use crate::{Detail, Options};
use packet::{NETWORKS, Packet};

/// A core with its peripherals.
#[derive(Clone)]
#[repr(C, align(64))]
pub(crate) struct Node {
    /// Stores that have not landed.
    stores_in_flight: u32,
    /// Whether it has halted itself and the host is yet to hear of it.
    halt_is_unreported: bool,
    pub core: Core,
    /// The last software exception that went to its vector.
    pub exception: Option<Fault>,
    timers: [timers::Timer; 2],
    channels: [dma::Channel; 2],
    multicast: u32,
    memory_status: u32,
    is_in_reset: bool,
    /// Its stores that are on their way to DRAM, oldest first.
    dram_stores: VecDeque<elink::DramStore>,
    /// A read of DRAM that waits for one of `dram_stores`.
    held_read: Option<Packet>,
    /// Under chaos, the address of its latest read and how often that has been repeated.
    polled: (u32, u32),
    /// When the reply to its latest read reaches it.
    replied_at: u64,
    /// When a host could resume it at the soonest.
    resumable_at: u64,
    reading: Option<journal::Reading>,
    /// For the halfwords of SRAM, 0 or 1 + what [`last_setter`](crate::Emulator::last_setter) gives.
    pub setters: Vec<u16>,
}

/// Something that has a place on the agenda.
#[derive(Clone, Copy)]
enum Part {
    Events,
    Elink,
    /// By [`Chip::router_at`].
    Router(usize),
    /// Booked writes, and then booked reads.
    Arrivals(usize),
    Timers(usize),
    Core(usize),
    Dma(usize),
}

const FIRST_ROUTER: usize = 2;

#[derive(Clone)]
pub(crate) struct Chip {
    pub mesh: Mesh,
    /// The cycle being run, or between runs the next one.
    pub now: u64,
    /// Cycles that have been [skipped](repeat), and that `now` leaves out.
    pub skipped: u64,
    pub nodes: Vec<Node>,
    pub dram: Dram,
    /// Cores that have halted since the host last heard.
    pub halted: Vec<usize>,
    pub faults: VecDeque<(usize, Fault)>,
    pub journal: journal::Journal,
    /// Whether time passes even when nothing can happen.
    pub runs_when_stuck: bool,
    /// The core that a survey last found going on, and so looks at first.
    last_seen_live: usize,
    repeat: repeat::Repeat,
    agenda: Agenda,
    pub code: Code,
    chaos: Chaos,
    plain_stepper: bool,
    routers: Vec<router::Router>,
    /// How many packets wait in them.
    queued: usize,
    arrivals: [booking::Arrivals; 2],
    monitors: Vec<timers::Monitors>,
    /// Whether any of them is on. They count in the routers, so nothing is booked then.
    has_monitors: bool,
    elink: elink::Elink,
    events: events::Events,
    /// How many cores have STATUS's WAND bit set.
    wands: usize,
    /// How many nodes' timers are on the agenda.
    ticking: usize,
}

impl Chip {
    pub fn new(mesh: Mesh, options: &Options) -> Self {
        let cores = mesh.cores();
        let junk = options.chaos.unwrap_or(0);
        let node = |index| Node {
            core: Core::new(mesh.core_id(index), junk, options.detail),
            exception: None,
            timers: Default::default(),
            channels: Default::default(),
            multicast: 0,
            memory_status: 0,
            is_in_reset: false,
            stores_in_flight: 0,
            dram_stores: VecDeque::new(),
            held_read: None,
            halt_is_unreported: false,
            polled: (0, 0),
            replied_at: 0,
            resumable_at: 0,
            reading: None,
            setters: Vec::new(),
        };
        let router = |number| router::Router::new(mesh, number);
        Self {
            mesh,
            now: 0,
            skipped: 0,
            repeat: Default::default(),
            nodes: (0..cores).map(node).collect(),
            dram: Dram::new(junk),
            halted: Vec::new(),
            faults: VecDeque::new(),
            agenda: Agenda::new(FIRST_ROUTER + 2 + (NETWORKS + 3) * cores),
            journal: journal::Journal::new(options.detail != Detail::Nothing),
            runs_when_stuck: false,
            last_seen_live: 0,
            code: Code::new(options.detail != Detail::Nothing),
            chaos: Chaos::new(options),
            plain_stepper: options.plain_stepper,
            routers: (0..NETWORKS * cores).map(router).collect(),
            monitors: vec![Default::default(); cores],
            queued: 0,
            has_monitors: false,
            arrivals: [booking::Arrivals::new(), booking::Arrivals::new()],
            elink: elink::Elink::new(mesh),
            events: Default::default(),
            wands: 0,
            ticking: 0,
        }
    }

    #[inline(always)]
    fn number(&self, part: Part) -> usize {
        let cores = self.nodes.len();
        match part {
            Part::Events => 0,
            Part::Elink => 1,
            Part::Router(router) => FIRST_ROUTER + router,
            Part::Arrivals(list) => FIRST_ROUTER + NETWORKS * cores + list,
            Part::Timers(node) => FIRST_ROUTER + 2 + NETWORKS * cores + node,
            Part::Core(node) => FIRST_ROUTER + 2 + (NETWORKS + 1) * cores + node,
            Part::Dma(node) => FIRST_ROUTER + 2 + (NETWORKS + 2) * cores + node,
        }
    }

    /// Makes `part` act no later than `cycle`.
    #[inline(always)]
    fn wake(&mut self, part: Part, cycle: u64) {
        self.agenda.wake(self.number(part), cycle);
    }

    /// Runs until there is news for the host, or until cycle `end`. Gives `false` if it stops
    /// because nothing can happen any more.
    pub fn run(&mut self, mut end: u64) -> bool {
        let [arrivals, timers, cores, dma] =
            [Part::Arrivals(0), Part::Timers(0), Part::Core(0), Part::Dma(0)]
                .map(|part| self.number(part));
        let mut is_checked = false;
        end -= self.skip_periods(end);
        while self.halted.is_empty() && self.faults.is_empty() {
            if self.agenda.scheduled() != self.ticking || self.runs_when_stuck {
                is_checked = false;
            } else if !std::mem::replace(&mut is_checked, true) && !self.may_timer_interrupt() {
                return false;
            }
            self.now = self.agenda.next_cycle().min(end);
            self.agenda.advance(self.now);
            if self.now == end {
                break;
            }
            let mut warmed = if self.nodes.len() < warm::FEWEST_CORES { usize::MAX } else { 0 };
            while let Some(number) = self.agenda.pop() {
                if number >= warmed {
                    warmed = self.warm(number);
                }
                if number >= dma {
                    self.run_dma(number - dma);
                } else if number >= cores {
                    self.run_core(number - cores);
                } else if number >= timers {
                    self.ticking -= 1;
                    self.run_timers(number - timers);
                    is_checked = false;
                } else if number >= arrivals {
                    self.run_arrivals(number - arrivals);
                } else if number >= FIRST_ROUTER {
                    self.run_router(number - FIRST_ROUTER);
                } else if number == self.number(Part::Elink) {
                    self.run_elink();
                } else {
                    self.run_events();
                }
            }
            self.now += 1;
            if self.repeat.is_due {
                self.look_for_repeat();
                end -= self.skip_periods(end);
            }
        }
        true
    }

    /// Brings a core to the start of `cycle`, so that its state can be read or changed.
    pub fn reach(&mut self, node: usize, cycle: u64) {
        let core = &mut self.nodes[node].core;
        core.bring_to(&mut self.code, cycle);
        if core.is_running() {
            self.wake(Part::Core(node), cycle);
        }
        self.collect_events(node);
    }

    /// Like [`reach`](Self::reach), for a change to registers or code.
    pub fn disturb(&mut self, node: usize, cycle: u64) {
        self.repeat.forget();
        self.reach(node, cycle);
        self.nodes[node].core.note_change(cycle);
        self.wake(Part::Core(node), cycle);
    }

    /// The cycle as the host counts it.
    pub fn time(&self) -> u64 {
        self.now + self.skipped
    }

    /// A write of the host's.
    pub fn write_dram_from_outside(&mut self, address: u32, bytes: u32, data: u64) {
        self.repeat.forget();
        self.dram.write(address, bytes, data);
    }

    /// DRAM that lies outside may have changed since the last run.
    pub fn allow_for_outside_writes(&mut self) {
        if self.dram.outside.is_some() {
            self.repeat.forget();
        }
    }

    /// Latches interrupts at the start of `cycle`.
    fn interrupt(&mut self, node: usize, interrupts: u32, cycle: u64) {
        self.disturb(node, cycle);
        self.nodes[node].core.cpu.ilat |= interrupts;
    }
}
