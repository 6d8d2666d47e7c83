//! Asks the chip how each PE came to be where it is, and what it waits for.

use eshmem_chip::Poll;
use eshmem_contract::memory::CORE_ID_SHIFT;
use eshmem_contract::opcode::{HANDLER_SYMBOL_PREFIX, VECTOR_SYMBOL_PREFIX};
use eshmem_contract::probe::FIRST_OF_MPI;
use eshmem_contract::role::Role;
use eshmem_contract::share::LOCK_HOLDER_BITS;

use super::Relay;
use crate::memory::{Core, Region};
use crate::outcome::{Polled, Wait};
use crate::{Author, Backtrace, Contents, Ending, Frame, Probe, Program};

/// The interrupt with which the runtime counts the laps of its wall clock.
const CLOCK_INTERRUPT: u32 = 4;

fn attaches_handlers(program: &Program) -> bool {
    program.symbols().iter().any(|symbol| symbol.name.starts_with(HANDLER_SYMBOL_PREFIX))
}

impl Relay<'_> {
    /// Has the chip catch what would destroy a PE's program, and tell of its library calls.
    pub(super) fn watch(&mut self, pe: usize) {
        let program = &self.pes[pe].program;
        self.chip.note_program(pe, program);
        let map = program.layout(self.pes.len());
        let Some(inside) = self.chip.inspect() else { return };
        inside.forget_program(pe);
        let Some(map) = map else { return };
        inside.guard_stack(pe, map.stack_bounds());

        let code = program.sections().iter().filter(|it| it.contents == Contents::Code);
        let code = code.map(|it| it.address..it.address.saturating_add(it.size));
        // The eSDK lets a program write its vectors, and its assembly keep variables among its code.
        if !program.is_for_esdk() {
            inside.guard_code(pe, code.collect());
        }

        let probes = program.source_map().into_iter().flat_map(|map| &map.told.probes);
        let probes = probes.zip(0..).map(|(probe, id)| Probe {
            id,
            pc: probe.pc,
            bypasses: probe.bypasses.clone(),
            values: probe.values.clone(),
            is_logged: probe.call >= FIRST_OF_MPI,
        });
        inside.set_probes(pe, probes.collect());
    }

    /// Takes note that a PE's core has been reset, and so waits for a start.
    pub fn note_reset(&mut self, pe: usize) {
        let program = self.pes[pe].program.clone();
        if !program.is_blank() {
            self.set_program(pe, &program);
        }
        self.note_progress();
    }

    /// Keeps track of MPI's messages, in case of a deadlock.
    pub(super) fn follow_messages(&mut self) {
        let Some(inside) = self.chip.inspect() else { return };
        for passed in inside.take_log() {
            if let Some(call) = self.pes[passed.core].program.call_at(passed.id, &passed.values) {
                self.messages.follow(passed.core, call, (), &mut |_| {});
            }
        }
    }

    pub fn is_deadlocked(&mut self) -> bool {
        let vector = format!("{VECTOR_SYMBOL_PREFIX}{CLOCK_INTERRUPT}");
        let mut programs: Vec<_> = self.pes.iter().map(|pe| &pe.program).collect();
        programs.dedup_by(|a, b| a.is(b));
        let has_clock =
            programs.iter().flat_map(|it| it.symbols()).any(|symbol| symbol.name == vector);
        let may_replace_it = programs.into_iter().any(attaches_handlers);
        let has_clock = has_clock && !(may_replace_it && self.has_clock_been_replaced());
        let clock = u32::from(has_clock) << CLOCK_INTERRUPT;
        let Some(inside) = self.chip.inspect() else { return false };
        let is_asleep = |(pe, state): (usize, &super::Pe)| {
            let Some(map) = state.program.source_map() else { return false };
            let mut lines = inside.callers(pe).into_iter().flat_map(|pc| map.locations(pc));
            lines.any(|line| line.roles.has(Role::Sleep))
        };
        !(has_clock && self.pes.iter().enumerate().any(is_asleep)) && inside.is_deadlocked(clock)
    }

    /// Whether some PE has led the clock's vector to a handler of its own.
    fn has_clock_been_replaced(&mut self) -> bool {
        let vector = 4 * CLOCK_INTERRUPT;
        self.pes.iter().enumerate().any(|(index, super::Pe { program, .. })| {
            let vectors = program.sections().iter().find(|section| section.address == 0);
            let loaded =
                vectors.and_then(|it| program.bytes_of(it).get(vector as usize..)?.first_chunk());
            let found = Core { chip: &mut *self.chip, index }.word(vector).ok();
            loaded.is_some_and(|&loaded| Some(u32::from_le_bytes(loaded)) != found)
        })
    }

    /// The backtrace of `pe` from `pc`, leaving out its `handlers` innermost interrupts.
    pub(super) fn backtrace(&mut self, pe: usize, pc: u32, handlers: usize) -> Backtrace {
        let callers = self.chip.inspect().map(|inside| inside.callers(pe));
        self.pes[pe]
            .program
            .backtrace([pc].into_iter().chain(callers.into_iter().flatten().skip(handlers)))
    }

    /// A panic that names a line of the runtime's is better put at the program's call.
    pub(super) fn blame(backtrace: &Backtrace, file: String, line: u32) -> (String, u32) {
        let names = |author| {
            let name = file.rsplit('/').next().unwrap_or_default();
            let mut frames = backtrace.0.iter();
            frames.any(|frame| frame.author == author && frame.file.ends_with(name))
        };
        match backtrace.own_frame() {
            // The C library has no lines of its own.
            Some(own) if line == 0 => (own.file.clone(), own.line),
            Some(own) if names(Author::Runtime) && own.line != 0 && own.line != line => {
                (own.file.clone(), own.line)
            }
            _ => (file, line),
        }
    }

    /// Where an unfinished PE is, and what it waits for. `polls` are those of the loop in which it
    /// would end up if it ran on alone. While others still move, it may never get there.
    pub(super) fn whereabouts(
        &mut self,
        pe: usize,
        pc: u32,
        polls: Option<&[Poll]>,
        ending: Ending,
    ) -> (Backtrace, Option<Wait>) {
        let here = self.backtrace(pe, pc, 0);
        let is_here = |there: &Backtrace| {
            let lines = |it: &Backtrace| {
                it.outline()
                    .filter(|it| it.author == Author::Program)
                    .map(Frame::place)
                    .collect::<Vec<_>>()
            };
            lines(there) == lines(&here)
        };
        match polls.map(|polls| self.wait(pe, polls)) {
            Some((Some(there), wait)) if ending == Ending::Stuck || is_here(&there) => {
                (there, Some(wait))
            }
            Some((None, wait)) => (here, Some(wait)),
            _ => (here, None),
        }
    }

    /// What a PE in an endless loop waits for. Its own variables tell more than the runtime's.
    fn wait(&mut self, pe: usize, polls: &[Poll]) -> (Option<Backtrace>, Wait) {
        let (program, mesh) = (self.pes[pe].program.clone(), self.chip.mesh());
        let pes = self.pes.len();
        let layout = program.layout(pes);
        let split = |poll: &Poll| match mesh.index_of(poll.address >> CORE_ID_SHIFT) {
            Some(owner) => (Some(owner), poll.address % (1 << CORE_ID_SHIFT)),
            None => match program.copy_at(pes, poll.address) {
                Some((owner, first)) => (Some(owner), first),
                None => (None, poll.address),
            },
        };
        let rank = |poll: &&Poll| {
            let (owner, address) = split(poll);
            let is_internal =
                layout.as_ref().is_some_and(|layout| program.is_runtime_state(layout, address));
            let is_on_stack = layout.as_ref().is_some_and(|layout| layout.stack.contains(&address));
            (is_on_stack, is_internal, owner == Some(pe))
        };
        let Some(poll) = polls.iter().min_by_key(rank) else { return (None, Wait::default()) };
        let ((owner, address), (_, is_internal, _)) = (split(poll), rank(&poll));
        let backtrace = program.backtrace(poll.backtrace.iter().copied());
        let is_lock = backtrace.roles().has(Role::Lock);
        let holder =
            (self.chip.inspect()).filter(|_| is_lock && poll.value != 0).and_then(|inside| {
                match Region::of(poll.address) {
                    Region::Dram => Some(poll.value as usize % (1 << LOCK_HOLDER_BITS)),
                    _ => inside.last_setter(poll.address).or(owner),
                }
            });
        if is_internal {
            return (Some(backtrace), Wait::default());
        }
        let name = program.describe_address(layout.as_ref(), address);
        let others = polls.iter().filter(|other| rank(other) == rank(&poll)).skip(1).count();
        let word = Polled { name, others, holder };
        (Some(backtrace), Wait { word: Some(word), owner, value: Some(poll.value) })
    }
}
