//! Numbers the *sites* of a run: each instruction, together with the calls that led to it.

use std::collections::{BTreeMap, HashMap};

use eshmem_contract::role::Role as Marked;
use eshmem_emulator::Event;
use eshmem_host::{Backtrace, Program};

use crate::polls::is_poll;
use crate::role::Role;

pub type SiteId = u32;

const CACHE_BITS: u32 = 12;
/// Past this many, new sites forget their callers.
const MOST_SITES: usize = 1 << 17;

/// Each program has a *root* site: the caller of its entry and its handlers.
struct Site {
    root: SiteId,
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
    /// By root.
    programs: BTreeMap<SiteId, Program>,
    sites: Vec<Site>,
    ids: HashMap<u64, SiteId>,
    cache: Box<[Cached; 1 << CACHE_BITS]>,
    frames: HashMap<(SiteId, u32), Backtrace>,
    /// For each PE, the site of its latest open call, and those of the earlier ones.
    calls: Vec<(SiteId, Vec<SiteId>)>,
}

impl Sites {
    /// `programs` has each PE's.
    pub fn new(programs: &[&Program]) -> Self {
        let mut sites = Self {
            sites: Vec::new(),
            programs: BTreeMap::new(),
            ids: HashMap::new(),
            cache: Box::new([Cached { key: u64::MAX, ..Cached::default() }; _]),
            frames: HashMap::new(),
            calls: vec![Default::default(); programs.len()],
        };
        programs.iter().enumerate().for_each(|(pe, program)| sites.set_program(pe, program));
        sites
    }

    /// Has `pe` run `program` from its start.
    pub fn set_program(&mut self, pe: usize, program: &Program) {
        let known =
            self.programs.iter().find(|(_, known)| known.is(program)).map(|(&root, _)| root);
        let root = known.unwrap_or_else(|| {
            let root = self.sites.len() as SiteId;
            self.sites.push(Site { root, caller: root, pc: 0, role: Role::default() });
            self.programs.insert(root, program.clone());
            root
        });
        self.calls[pe] = (root, Vec::new());
    }

    /// Follows a call, an interrupt or a return.
    #[inline]
    pub fn follow(&mut self, pe: usize, event: Event) {
        let entered = match event {
            Event::Call { pc } => Some(self.at(pe, pc).0),
            Event::Interrupt { .. } => Some(self.root(self.calls[pe].0)),
            _ => None,
        };
        let (latest, earlier) = &mut self.calls[pe];
        match entered {
            Some(site) => earlier.push(std::mem::replace(latest, site)),
            None => *latest = earlier.pop().unwrap_or(*latest),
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
        let root = self.root(caller);
        if let Some(&id) = self.ids.get(&key) {
            return id;
        } else if self.sites.len() >= MOST_SITES && caller != root {
            return self.look_up(u64::from(root) << 32 | u64::from(pc), root, pc);
        }
        // A recursive call is the site of its first occurrence, so that there are only so many.
        let earlier = self.chain(caller).find(|&id| self.pc(id) == pc);
        let id = earlier.unwrap_or_else(|| {
            let program = &self.programs[&root];
            self.frames.entry((root, pc)).or_insert_with(|| program.backtrace([pc]));
            self.sites.push(Site { root, caller, pc, role: Role::default() });
            let id = self.sites.len() - 1;
            let role = Role::of(&self.backtrace(id as SiteId), || is_poll(self.program(root), pc));
            let is_called_back = self.role(caller).is_called_back
                || self.frames[&(root, pc)].0.iter().any(|frame| frame.roles.has(Marked::Internal));
            self.sites[id].role = Role { is_called_back, ..role };
            id as SiteId
        });
        self.ids.insert(key, id);
        id
    }

    fn chain(&self, id: SiteId) -> impl Iterator<Item = SiteId> {
        std::iter::successors(Some(id), |&id| Some(self.sites[id as usize].caller))
            .take_while(|&id| id != self.root(id))
    }

    /// The addresses of `pe`'s open calls from the outermost on, and then that of its `site`.
    pub fn path(&self, pe: usize, site: SiteId) -> impl Iterator<Item = u32> {
        let (latest, earlier) = &self.calls[pe];
        earlier
            .iter()
            .copied()
            .chain([*latest, site])
            .filter(|&id| id != self.root(id))
            .map(|id| self.pc(id))
    }

    /// Whether eshmem did not build the program, so that it has names but no lines.
    pub fn is_foreign(&self) -> bool {
        self.programs.values().all(|program| program.source_map().is_none())
    }

    fn root(&self, id: SiteId) -> SiteId {
        self.sites[id as usize].root
    }

    pub fn program(&self, id: SiteId) -> &Program {
        &self.programs[&self.root(id)]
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
                backtrace.0.extend(self.program(id).tail_callers(pc, inner));
            }
            backtrace.0.extend_from_slice(&self.frames[&(self.root(id), pc)].0);
            if backtrace.own_frame().is_some() {
                break;
            }
        }
        backtrace
    }
}
