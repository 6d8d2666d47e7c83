//! The passes by name, and the order in which a function goes through them.
//!
//! Callees come before their callers, so a caller knows which registers a call really changes and
//! keeps its values in the others. Few functions then have anything to save.

use std::collections::BTreeMap;

use crate::{
    LinkError, Options, assembly,
    builtins::Builtin,
    image::demangle,
    ir::{Body, FunctionId, Mode, ModeEffect, Reg, Summary},
    loops::{self, Offer},
    machine::{self, Context, NoRoom, annex, modes::Modes, spacing::BEFORE_SWITCH},
    optimise,
    print::Listing,
    program::{Code, Program},
    registers::{CALLEE_SAVED, members, rv32},
    verify, webs,
};

/// More rounds of the first passes than this find next to nothing.
const ROUNDS: usize = 3;

macro_rules! passes {
    (|$body:ident, $context:ident| $($variant:ident = $name:literal, $run:expr;)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Pass { $($variant,)* }

        impl Pass {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub fn run(self, $body: &mut Body, $context: &Context) -> Result<(), NoRoom> {
                match self { $(Self::$variant => $run,)* }
                Ok(())
            }
        }
    };
}

passes! { |body, context|
    // Lifting is done by now. This shows and checks its result.
    Lift = "lift", ();
    Tails = "tails", optimise::tails::merge(body);
    Webs = "webs", webs::rename(body);
    Simplify = "simplify", optimise::simplify::simplify(body);
    DeadCode = "dead-code", optimise::dead_code::remove(body);
    Narrow = "narrow", optimise::narrow::drop_unseen_sign_extensions(body);
    Tidy = "tidy", optimise::branches::tidy(body);
    Selects = "selects", optimise::branches::convert_to_selects(body, context.for_size);
    Steps = "steps", optimise::steps::sink(body);
    Products = "products", optimise::products::expand_high_products(body);
    Induction = "induction", optimise::induction::reduce_products(body);
    Multiples = "multiples", optimise::multiples::expand(body, context.for_size);
    Preheaders = "preheaders", optimise::branches::add_preheaders(body);
    Unroll = "unroll", loops::unroll(body, context);
    Grouping = "grouping", machine::grouping::group_by_mode(body);
    Modes = "modes", machine::modes::place_switches(body, context);
    Select = "select", machine::select::select(body, context);
    Constants = "constants", machine::constants::share(body, context);
    Coalesce = "coalesce", machine::coalesce::coalesce(body, context);
    Addressing = "addressing", machine::addressing::use_post_modify(body);
    Flags = "flags", machine::flags::reuse(body);
    Loads = "loads", machine::dependences::free_loads(body, context);
    Overlap = "overlap", machine::overlap::overlap(body, context);
    Schedule = "schedule", machine::schedule::schedule(body, context);
    Allocate = "allocate", machine::allocate::allocate(body, context)?;
    Copies = "copies", machine::copies::tidy(body, context);
    Frame = "frame", machine::frame::build(body, context)?;
    Spacing = "spacing", machine::spacing::pad(body, context);
}

/// Compiles every function that can run. Where no loop is to be unrolled, it also returns those
/// that could be.
pub fn compile(
    program: &mut Program,
    context: Context,
    options: &Options,
) -> Result<(Context, Vec<(FunctionId, Offer)>), LinkError> {
    let mut compiler = Compiler::new(program, context, options);

    let lifted: Vec<Option<Body>> = program.functions.iter().map(|f| f.body().cloned()).collect();
    let mut offers = Vec::new();
    for id in program.reachable() {
        if let Some(body) = program.functions[id].body_mut() {
            let optimised = compiler.optimise(id, body).and_then(|()| compiler.unroll(id, body));
            offers.extend(
                optimised.map_err(|stop| compiler.error(id, stop))?.into_iter().map(|it| (id, it)),
            );
        }
    }
    optimise::variants::choose(program, options.optimise_for_size);
    if !options.optimise_for_size {
        machine::fast_builtins::choose(program);
    }

    let order = program.reachable();
    compiler.context.modes =
        Modes::needed_by(order.iter().filter_map(|&id| program.functions[id].body()));
    let outermost = machine::frame::outermost(program);
    for id in order {
        let callees = program.callees(id);
        compiler.context.is_outermost = outermost.contains(&id);
        compiler.context.summaries[id] = match &mut program.functions[id].code {
            Code::Routine(routine)
                if !routine.calls_through_pointer
                    && routine.handler.is_none()
                    && routine.bridge.is_none() =>
            {
                let inner = || callees.iter().map(|&callee| compiler.context.summaries[callee]);
                let clobbers = inner().fold(routine.clobbers, |all, it| all | it.clobbers);
                let keeps_mode = inner().all(|it| it.mode == ModeEffect::Keeps);
                let mode = if keeps_mode { ModeEffect::Keeps } else { ModeEffect::Unknown };
                // Each builtin leaves room after its last use of the FPU.
                let since_fpu = if id < Builtin::ALL.len() { BEFORE_SWITCH } else { 1 };
                Summary { clobbers, mode, since_fpu }
            }
            Code::Routine(routine) => {
                if let Some(handler) = routine.handler {
                    *routine = handler.entry(compiler.context.summaries[handler.body]);
                }
                Summary::UNKNOWN
            }
            Code::Unread => Summary::UNKNOWN,
            Code::Compiled(body) => {
                let mut result = compiler.lower(id, body, true).map(|()| std::mem::take(body));
                if let Err(Stop::NoRoom) = result {
                    result = compiler.lower_in_pinned_frame(program, &lifted, id);
                }
                let body = result.map_err(|stop| compiler.error(id, stop))?;
                let summary = body.summary;
                program.functions[id].code = Code::Compiled(body);
                summary
            }
        };
    }
    assembly::finish(program, &compiler.context);
    Ok((compiler.context, offers))
}

/// Takes every function that can run as far as [`compile`] does before it unrolls and lowers them.
pub fn optimise(
    program: &mut Program,
    context: Context,
    options: &Options,
) -> Result<(), LinkError> {
    let compiler = Compiler::new(program, context, options);
    for id in program.reachable() {
        if let Some(body) = program.functions[id].body_mut() {
            compiler.optimise(id, body).map_err(|stop| compiler.error(id, stop))?;
        }
    }
    Ok(())
}

/// Why a function's passes ended early.
enum Stop {
    NoRoom,
    Invalid(LinkError),
}

struct Compiler<'a> {
    options: &'a Options,
    /// Of every function.
    names: Vec<String>,
    context: Context,
}

impl<'a> Compiler<'a> {
    fn new(program: &Program, context: Context, options: &'a Options) -> Self {
        let names = program.functions.iter().map(|function| demangle(&function.name)).collect();
        Self { options, names, context }
    }

    fn optimise(&self, id: FunctionId, body: &mut Body) -> Result<(), Stop> {
        use Pass::*;
        self.run(id, body, &[Lift, Tails, Webs])?;
        for _ in 0..ROUNDS {
            self.run(id, body, &[Simplify, DeadCode, Narrow, Tidy, Selects, Webs])?;
        }
        let has = |mode| body.insts().any(|inst| inst.op.mode() == Some(mode));
        if !self.context.for_size && has(Mode::Integer) && has(Mode::Float) {
            self.run(id, body, &[Preheaders, Induction, Tidy])?;
        }
        self.run(id, body, &[Simplify, DeadCode, Tidy, Steps, Multiples])?;
        if !self.context.for_size {
            self.run(id, body, &[Products])?;
        }
        Ok(())
    }

    /// Unrolls the loops that were chosen, or else returns those that could be.
    fn unroll(&self, id: FunctionId, body: &mut Body) -> Result<Vec<Offer>, Stop> {
        use Pass::*;
        let Context { source, unrolled, .. } = &self.context;
        if body.insts().any(|inst| unrolled.contains_key(&inst.origin)) {
            self.run(id, body, &[Preheaders, Unroll])?;
            for _ in 0..2 {
                self.run(id, body, &[Webs, Simplify, DeadCode, Tidy])?;
            }
        } else if unrolled.is_empty() && body.insts().any(|i| source.eligible.contains(&i.origin)) {
            return Ok(loops::offers(body, &self.context));
        }
        Ok(Vec::new())
    }

    fn lower(&self, id: FunctionId, body: &mut Body, may_add_pressure: bool) -> Result<(), Stop> {
        use Pass::*;
        self.run(id, body, &[Preheaders, Grouping, Modes, Select])?;
        if may_add_pressure {
            self.run(id, body, &[Constants])?;
        }
        self.run(id, body, &[Webs, DeadCode, Coalesce, Addressing, Flags])?;
        if may_add_pressure && !self.context.for_size {
            self.run(id, body, &[Loads, Overlap, Schedule])?;
        }
        self.run(id, body, &[Allocate, Copies, Frame, Schedule, Spacing])
    }

    /// Starts again from the `lifted` body, where the optimised one has outgrown its frame.
    fn lower_in_pinned_frame(
        &self,
        program: &Program,
        lifted: &[Option<Body>],
        id: FunctionId,
    ) -> Result<Body, Stop> {
        let original = lifted[id].as_ref().expect("the function was lifted");
        // An unrolled loop may be all that needs the registers.
        if original.insts().any(|inst| self.context.unrolled.contains_key(&inst.origin)) {
            let mut body = original.clone();
            match self.optimise(id, &mut body).and_then(|()| self.lower(id, &mut body, true)) {
                Err(Stop::NoRoom) => {}
                result => return result.map(|()| body),
            }
        }
        // The frame nearly always holds what the compiler's own use of registers needs.
        let mut body = original.clone();
        keep_saved_registers(&mut body);
        let mut result = self.lower(id, &mut body, false);
        let mut rooms = (5..16).map(|power| 1 << power);
        while let (Err(Stop::NoRoom), Some(room)) = (&result, rooms.next()) {
            let incoming = annex::incoming_bytes(program, lifted, id);
            body = annex::add(original.clone(), incoming, room).ok_or(Stop::NoRoom)?;
            result = self.optimise(id, &mut body).and_then(|()| self.lower(id, &mut body, true));
        }
        result.map(|()| body)
    }

    /// Runs each pass, and shows and checks what it leaves, as the options ask.
    fn run(&self, id: FunctionId, body: &mut Body, passes: &[Pass]) -> Result<(), Stop> {
        let function = &self.names[id];
        for &pass in passes {
            pass.run(body, &self.context).map_err(|NoRoom| Stop::NoRoom)?;
            let (pass, listing) = (pass.name(), Listing { body, names: Some(&self.names) });
            if self.options.dump.as_ref().is_some_and(|dump| dump.shows(pass, function)) {
                eprintln!("; {function}, after {pass}\n{listing}");
            }
            if self.options.verifies
                && let Err(reason) = verify::check(body, |op| self.context.clobbers(op))
            {
                let (function, listing) = (function.clone(), listing.to_string());
                return Err(Stop::Invalid(LinkError::Invalid { pass, function, reason, listing }));
            }
        }
        Ok(())
    }

    fn error(&self, id: FunctionId, stop: Stop) -> LinkError {
        match stop {
            Stop::Invalid(error) => error,
            Stop::NoRoom => LinkError::Untranslatable {
                function: self.names[id].clone(),
                reason: "its frame has no room for the registers that it must save; split it up"
                    .into(),
            },
        }
    }
}

/// Gives each of RV32's callee-saved registers one of ours, so that no more need saving.
fn keep_saved_registers(body: &mut Body) {
    let theirs = members(rv32::CALLEE_SAVED).map(Reg::rv32);
    let ours: BTreeMap<Reg, Reg> = theirs.zip(members(CALLEE_SAVED).map(Reg)).collect();
    optimise::dead_code::remove(body);
    body.insts_mut().for_each(|inst| inst.rename(|r| ours.get(&r).copied().unwrap_or(r)));
}

/// Which functions to print, and after which pass. It is written `PASS` or `PASS:FUNCTION`, where
/// the pass may be `all`, and any part of a function's name will do.
#[derive(Clone, Debug)]
pub struct Dump {
    pass: String,
    function: String,
}

impl Dump {
    fn shows(&self, pass: &str, function: &str) -> bool {
        (self.pass == "all" || self.pass == pass) && function.contains(&self.function)
    }
}

impl std::str::FromStr for Dump {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (pass, function) = text.split_once(':').unwrap_or((text, ""));
        let names: Vec<_> = Pass::ALL.iter().map(|pass| pass.name()).collect();
        if pass != "all" && !names.contains(&pass) {
            return Err(format!("there is no pass `{pass}`: give all, {}", names.join(", ")));
        }
        Ok(Self { pass: pass.into(), function: function.into() })
    }
}
