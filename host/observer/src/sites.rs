//! Numbers the *sites* of a run: each instruction, together with the calls that led to it.

use std::collections::HashMap;

use eshmem_emulator::Event;
use eshmem_host::{Backtrace, Program};

use crate::polls::is_poll;
use crate::role::Role;

pub type SiteId = u32;

/// The caller of the entry point and of interrupt handlers.
const ROOT: SiteId = 0;
const CACHE_BITS: u32 = 12;
/// Past this many, new sites forget their callers.
const MOST_SITES: usize = 1 << 17;

struct Site {
    caller: SiteId,
    pc: u32,
    role: Role,
}

#[derive(Clone, Copy, Default)]
struct Cached {
    key: u64,
    id: SiteId,
    role: Role,
}

pub struct Sites {
    program: Program,
    sites: Vec<Site>,
    ids: HashMap<u64, SiteId>,
    cache: Box<[Cached; 1 << CACHE_BITS]>,
    frames: HashMap<u32, Backtrace>,
    /// For each PE, the site of its latest open call, and those of the earlier ones.
    calls: Vec<(SiteId, Vec<SiteId>)>,
}

impl Sites {
    pub fn new(program: &Program, pes: usize) -> Self {
        Self {
            program: program.clone(),
            sites: vec![Site { caller: ROOT, pc: 0, role: Role::default() }],
            ids: HashMap::new(),
            cache: Box::new([Cached { key: u64::MAX, ..Cached::default() }; _]),
            frames: HashMap::new(),
            calls: vec![(ROOT, Vec::new()); pes],
        }
    }

    /// Follows a call, an interrupt or a return.
    #[inline]
    pub fn follow(&mut self, pe: usize, event: Event) {
        let entered = match event {
            Event::Call { pc } => Some(self.at(pe, pc).0),
            Event::Interrupt { .. } => Some(ROOT),
            _ => None,
        };
        let (latest, earlier) = &mut self.calls[pe];
        match entered {
            Some(site) => earlier.push(std::mem::replace(latest, site)),
            None => *latest = earlier.pop().unwrap_or(ROOT),
        }
    }

    /// The site of an instruction that `pe` runs now.
    #[inline(always)]
    pub fn at(&mut self, pe: usize, pc: u32) -> (SiteId, Role) {
        let caller = self.calls[pe].0;
        let key = u64::from(caller) << 32 | u64::from(pc);
        let slot = (pc / 2).wrapping_add(caller.wrapping_mul(0x9E5)) as usize % (1 << CACHE_BITS);
        if self.cache[slot].key != key {
            let id = self.look_up(key, caller, pc);
            self.cache[slot] = Cached { key, id, role: self.role(id) };
        }
        (self.cache[slot].id, self.cache[slot].role)
    }

    #[cold]
    fn look_up(&mut self, key: u64, caller: SiteId, pc: u32) -> SiteId {
        if let Some(&id) = self.ids.get(&key) {
            return id;
        } else if self.sites.len() >= MOST_SITES && caller != ROOT {
            return self.look_up(pc.into(), ROOT, pc);
        }
        // A recursive call is the site of its first occurrence, so that there are only so many.
        let earlier = self.chain(caller).find(|&id| self.pc(id) == pc);
        let id = earlier.unwrap_or_else(|| {
            self.frames.entry(pc).or_insert_with(|| self.program.backtrace([pc]));
            self.sites.push(Site { caller, pc, role: Role::default() });
            let id = self.sites.len() - 1;
            self.sites[id].role =
                Role::of(&self.backtrace(id as SiteId), || is_poll(&self.program, pc));
            id as SiteId
        });
        self.ids.insert(key, id);
        id
    }

    fn chain(&self, id: SiteId) -> impl Iterator<Item = SiteId> {
        std::iter::successors(Some(id), |&id| Some(self.sites[id as usize].caller))
            .take_while(|&id| id != ROOT)
    }

    /// The addresses of `pe`'s open calls from the outermost on, and then that of its `site`.
    pub fn path(&self, pe: usize, site: SiteId) -> impl Iterator<Item = u32> {
        let (latest, earlier) = &self.calls[pe];
        earlier
            .iter()
            .copied()
            .chain([*latest, site])
            .filter(|&id| id != ROOT)
            .map(|id| self.pc(id))
    }

    /// Whether eshmem did not build the program, so that it has names but no lines.
    pub fn is_foreign(&self) -> bool {
        self.program.source_map().is_none()
    }

    pub fn pc(&self, id: SiteId) -> u32 {
        self.sites[id as usize].pc
    }

    pub fn role(&self, id: SiteId) -> Role {
        self.sites[id as usize].role
    }

    /// A site's frames, as far as the program's own innermost.
    pub fn backtrace(&self, id: SiteId) -> Backtrace {
        let mut backtrace = Backtrace::default();
        let mut inner = None;
        for pc in self.chain(id).map(|id| self.pc(id)) {
            if let Some(inner) = inner.replace(pc) {
                backtrace.0.extend(self.program.tail_callers(pc, inner));
            }
            backtrace.0.extend_from_slice(&self.frames[&pc].0);
            if backtrace.own_frame().is_some() {
                break;
            }
        }
        backtrace
    }
}
