//! Decides which loops get bytes for unrolling.
//!
//! The program is first translated with none unrolled. That shows what is free, and what each loop
//! would win. The loops that win most for their bytes are then taken, and fewer if they prove bigger
//! than was reckoned. In a program that is too big for SRAM anyway, they take the room of colder code.

use std::{cell::OnceCell, collections::BTreeMap};

use eshmem_contract::{memory::SRAM_SIZE, role::Role};
use eshmem_source_map::heat::Record;

use crate::{
    Layout, LinkError, Options, debug,
    flow::Loops,
    heat::{Heat, REPEATED},
    image::{Image, Memory},
    ir::{Callee, FunctionId},
    lift,
    loops::{Estimate, Offer},
    machine::Context,
    output::{self, Output},
    pipeline,
    place::{self, fit},
    program::Program,
    source::Source,
};

/// The most that unrolling adds to a program, stack included.
const MOST_BYTES: u32 = 4096;
/// How often a program is translated with unrolled loops before it goes without.
const ATTEMPTS: usize = 4;

/// A loop of the program's own, and a guess at how often it is entered.
struct Candidate {
    offer: Offer,
    entries: u64,
    /// Its file and line.
    place: String,
}

/// Returns the ELF file, and what became of each loop that would be quicker unrolled.
pub fn translate(
    image: &Image,
    llvm_ir: Option<&str>,
    options: &Options,
) -> Result<(Output, Vec<String>), LinkError> {
    let mut program = lift::lift(image, options.for_debugging)?;
    if options.for_debugging {
        debug::mark_statements(&mut program, image);
    }
    let llvm_ir =
        llvm_ir.filter(|_| !options.optimise_for_size && options.layout != Layout::AllInDram);
    let source = llvm_ir.map(|text| Source::read(text, image, &program)).unwrap_or_default();
    let kept = kept_free(&program, options);
    // It is known only of a program that must leave part of itself in DRAM.
    let heat = OnceCell::new();
    let finish = |program: &mut Program, unrolled: &BTreeMap<u32, bool>, options: &Options| {
        let context = Context {
            source: source.clone(),
            unrolled: unrolled.clone(),
            kept_free: (!unrolled.is_empty()).then_some(kept.bytes),
            ..Context::new(image, program.functions.len(), options.optimise_for_size)
        };
        let (context, offers) = pipeline::compile(program, context, options)?;
        let mut output = output::write(image, program, &context, options, heat.get());
        let is_first = unrolled.is_empty() && heat.get().is_none();
        if is_first && output::is_crowded(output.as_ref(), image, program, options) {
            let found = find_heat(image, options)?;
            output =
                output::write(image, program, &context, options, Some(heat.get_or_init(|| found)));
        }
        Ok::<_, LinkError>((output?, offers))
    };
    let again =
        |unrolled: &_, options: &_| finish(&mut lift::lift(image, false)?, unrolled, options);

    let mut unrolled = BTreeMap::new();
    if source.eligible.is_empty() {
        return Ok((finish(&mut program, &unrolled, options)?.0, Vec::new()));
    }
    // Only the translation that stays is dumped, or else the one that fails.
    let quiet = Options { dump: None, ..options.clone() };
    let (mut output, offers) = match finish(&mut program, &unrolled, &quiet) {
        Err(_) if options.dump.is_some() => again(&unrolled, options)?,
        result => result?,
    };
    let candidates = candidates(offers, &program, &output, heat.get());
    let free = match &output.moved {
        Some(moved) if kept.bytes < SRAM_SIZE => moved.room / 3,
        _ => SRAM_SIZE.saturating_sub(output.taken + kept.bytes),
    };
    let (allowance, reason) = match free {
        MOST_BYTES.. => (MOST_BYTES, "other loops make better use of the budget"),
        free => (free, kept.reason),
    };
    let (mut reckoned, rolled_bytes) = (allowance, output.taken);
    for _ in 0..ATTEMPTS {
        let (chosen, bytes) = choose(&candidates, reckoned);
        if chosen.is_empty() {
            break;
        }
        let excess = match again(&chosen, &quiet) {
            Ok((grown, _)) if grown.moved.is_some() || grown.taken <= rolled_bytes + allowance => {
                (output, unrolled) = (grown, chosen);
                break;
            }
            Ok((grown, _)) => grown.taken - rolled_bytes - allowance,
            Err(LinkError::SramOverflow(_)) => bytes / 2,
            Err(error) => return Err(error),
        };
        reckoned = bytes.saturating_sub(excess);
    }

    let mut notes: Vec<_> = candidates.iter().map(|it| it.note(&unrolled, reason)).collect();
    if !candidates.is_empty() && output.moved.is_none() {
        let spent = output.taken.saturating_sub(rolled_bytes);
        notes.push(format!("unrolling takes {spent} bytes, of {allowance} that it may"));
    }
    Ok((if options.dump.is_some() { again(&unrolled, options)?.0 } else { output }, notes))
}

/// Heat is read from the code as it is before selection, which compiling has used up.
fn find_heat(image: &Image, options: &Options) -> Result<Heat, LinkError> {
    let read = |path: &std::path::PathBuf| {
        let text = std::fs::read_to_string(path).map_err(LinkError::io("read", path))?;
        let refuse = |error| LinkError::Input(format!("{}: {error}", path.display()));
        text.parse::<Record>().map_err(refuse)
    };
    let record = options.heat.as_ref().map(read).transpose()?;
    let mut program = lift::lift(image, false)?;
    // For size, loops keep the plainest form.
    let context = Context::new(image, program.functions.len(), true);
    pipeline::optimise(&mut program, context, &Options { dump: None, ..options.clone() })?;
    Ok(Heat::of(image, &program, record.as_ref()))
}

/// The SRAM that unrolling must leave free, and what to say where that holds it back.
struct Kept {
    bytes: u32,
    reason: &'static str,
}

fn kept_free(program: &Program, options: &Options) -> Kept {
    let (bytes, reason) = match options.heap {
        _ if options.together.is_some() => {
            (SRAM_SIZE, "it would move what the job's other programs share with it")
        }
        Some(_) => (fit::reserved(options), "`--heap` leaves no more room"),
        None if place::has_heap(program) => {
            (SRAM_SIZE, "the heap may need every byte; `--heap BYTES` says what it needs")
        }
        None => (fit::MARGIN, "SRAM has no more room"),
    };
    Kept { bytes, reason }
}

fn candidates(
    offers: Vec<(FunctionId, Offer)>,
    program: &Program,
    output: &Output,
    heat: Option<&Heat>,
) -> Vec<Candidate> {
    let calls = calls(program);
    let mut candidates = Vec::new();
    for (id, offer) in offers {
        // The innermost line that is not in Rust's own library says whose loop it is.
        let line = |origin: &u32| {
            let mut lines = output.map.locations(*output.addresses.get(origin)?);
            lines.find(|it| it.line != 0 && !it.file.starts_with("library/"))
        };
        let lines: Vec<_> = [offer.origin].iter().chain(&offer.origins).filter_map(line).collect();
        let own = lines.iter().find(|it| !it.roles.has(Role::Runtime));
        let entries = calls[id].saturating_mul(offer.entries);
        let runs = heat.map(|heat| heat.at(offer.origin));
        let has_moved = output.addresses.get(&offer.origin).is_some_and(|&it| it >= SRAM_SIZE);
        // A loop that runs once and reads nothing only sets an array up.
        if (own.is_some() || lines.is_empty() || offer.splits_sums)
            && (offer.loads || entries > 1)
            && program.functions[id].memory == Memory::Sram
            && !has_moved
            && runs.is_none_or(|runs| runs >= REPEATED)
        {
            let place = match own {
                Some(own) => format!("{}:{}", own.file, own.line),
                None => format!("`{}`", crate::image::demangle(&program.functions[id].name)),
            };
            let entries = runs.map_or(entries, |runs| runs as u64);
            candidates.push(Candidate { offer, entries, place });
        }
    }
    candidates
}

/// A guess at how often each function is called.
fn calls(program: &Program) -> Vec<u64> {
    let mut calls = vec![1u64; program.functions.len()];
    for id in program.reachable().into_iter().rev() {
        let Some(body) = program.functions[id].body() else { continue };
        let loops = Loops::of(body);
        for (block_id, block) in body.blocks.iter().enumerate() {
            let times = (calls[id] * loops.frequency(block_id)).min(1 << 24);
            for call in block.insts.iter().filter_map(|inst| inst.op.call()) {
                if let Callee::Direct(callee) = call.callee {
                    calls[callee] = calls[callee].max(times);
                }
            }
        }
    }
    calls
}

/// The loops to unroll, each with whether it gets its second form, and the bytes reckoned for them.
fn choose(candidates: &[Candidate], allowance: u32) -> (BTreeMap<u32, bool>, u32) {
    let mut steps = Vec::new();
    for Candidate { offer, entries, .. } in candidates {
        let merit = |step: Estimate| {
            entries.saturating_mul(u64::from(step.gain) << 8) / u64::from(step.bytes)
        };
        steps.push((merit(offer.basic), offer.origin, false, offer.basic.bytes));
        let second = |paired: Estimate| {
            (merit(paired).min(merit(offer.basic)), offer.origin, true, paired.bytes)
        };
        steps.extend(offer.paired.map(second));
    }
    steps.sort_by_key(|&(merit, ..)| std::cmp::Reverse(merit));
    let (mut chosen, mut spent) = (BTreeMap::new(), 0);
    for (_, origin, is_second, bytes) in steps {
        if spent + bytes <= allowance && chosen.contains_key(&origin) == is_second {
            chosen.insert(origin, is_second);
            spent += bytes;
        }
    }
    (chosen, spent)
}

impl Candidate {
    fn note(&self, unrolled: &BTreeMap<u32, bool>, reason: &str) -> String {
        let fate = match (unrolled.get(&self.offer.origin), self.offer.paired) {
            (None, _) => {
                format!("is not unrolled, for about {} bytes: {reason}", self.offer.basic.bytes)
            }
            (Some(false), Some(paired)) => {
                format!(
                    "is unrolled, but gets no doublewords, for about {} bytes: {reason}",
                    paired.bytes
                )
            }
            (Some(_), _) => "is unrolled".into(),
        };
        format!("the loop at {} {fate}", self.place)
    }
}
