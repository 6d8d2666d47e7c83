//! How to run a program.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use bytemuck::Pod;
use eshmem_emulator::{Detail, Emulator, Options};

use crate::console::{Streams, TimedStdin};
use crate::loader::{self, Plan};
use crate::memory::{Core, Region};
use crate::relay::{Files, Limits, Relay};
use crate::{Board, Chip, ChipError, Console, Error, Mesh, Monitor, Outcome, Program, RunningJob};

/// A program with its PEs, input and limits. It can run any number of times.
#[derive(Clone, Debug)]
#[must_use]
pub struct Job {
    program: Program,
    other_programs: BTreeMap<usize, Program>,
    pes: Option<usize>,
    mesh: Mesh,
    chaos: Option<u64>,
    weak_dram: bool,
    arguments: Vec<String>,
    other_arguments: BTreeMap<usize, Vec<String>>,
    environment: Vec<(Vec<u8>, Vec<u8>)>,
    inputs: Vec<Input>,
    collected: Vec<String>,
    folder: Option<PathBuf>,
    limits: Limits,
}

#[derive(Clone, Debug)]
struct Input {
    /// With none, every PE that has the variable.
    pe: Option<usize>,
    name: String,
    bytes: Vec<u8>,
}

/// An outcome together with what the program printed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Captured {
    /// How the run went.
    pub outcome: Outcome,
    /// Standard output. Bytes that are not UTF-8 become U+FFFD.
    pub stdout: String,
    /// Standard error, likewise.
    pub stderr: String,
}

impl Job {
    /// Runs `program` on every core of a 4×4 mesh, with no limits.
    pub fn new(program: &Program) -> Self {
        Self {
            program: program.clone(),
            other_programs: BTreeMap::new(),
            pes: None,
            mesh: Mesh::default(),
            chaos: None,
            weak_dram: false,
            arguments: Vec::new(),
            other_arguments: BTreeMap::new(),
            environment: Vec::new(),
            inputs: Vec::new(),
            collected: Vec::new(),
            folder: None,
            limits: Limits::default(),
        }
    }

    /// A job that only has settings, for [`start_empty`](Self::start_empty).
    #[doc(hidden)]
    pub fn without_program() -> Self {
        Self::new(&Program::blank())
    }

    /// Uses only the first `count` cores, row by row.
    pub fn pes(self, count: usize) -> Self {
        Self { pes: Some(count), ..self }
    }

    /// Emulates this mesh.
    pub fn mesh(self, mesh: Mesh) -> Self {
        Self { mesh, ..self }
    }

    /// Has the emulator add delays and reorderings that the hardware allows, drawn from `seed`.
    pub fn chaos(self, seed: u64) -> Self {
        Self { chaos: Some(seed), ..self }
    }

    /// Has the emulator let a read of DRAM pass the same PE's earlier write, as a board rarely does.
    pub fn weak_dram(self, is_weak: bool) -> Self {
        Self { weak_dram: is_weak, ..self }
    }

    /// Runs another program on one PE.
    pub fn program_on(mut self, pe: usize, program: &Program) -> Self {
        self.other_programs.insert(pe, program.clone());
        crate::program::set_apart(
            [&mut self.program].into_iter().chain(self.other_programs.values_mut()),
        );
        self
    }

    /// Adds arguments, which follow the program's name.
    pub fn arguments(mut self, arguments: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.arguments.extend(arguments.into_iter().map(Into::into));
        self
    }

    /// Gives one PE these arguments instead.
    pub fn arguments_on(
        mut self,
        pe: usize,
        all: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.other_arguments.insert(pe, all.into_iter().map(Into::into).collect());
        self
    }

    /// Adds names and values to what C's `getenv` finds, which is nothing at first.
    pub fn environment<T: AsRef<OsStr>>(mut self, all: impl IntoIterator<Item = (T, T)>) -> Self {
        let bytes = |text: T| text.as_ref().as_encoded_bytes().to_vec();
        self.environment.extend(all.into_iter().map(|(name, value)| (bytes(name), bytes(value))));
        self
    }

    /// Copies `data` to the start of a [variable](Program::variable) in every PE, before any runs.
    /// `name` can also be an address, such as `0x7000`.
    pub fn set<T: Pod>(self, name: &str, data: &[T]) -> Self {
        self.input(None, name, data)
    }

    /// Like [`set`](Self::set), for one PE. Later input overwrites earlier.
    pub fn set_on<T: Pod>(self, pe: usize, name: &str, data: &[T]) -> Self {
        self.input(Some(pe), name, data)
    }

    fn input<T: Pod>(mut self, pe: Option<usize>, name: &str, data: &[T]) -> Self {
        let bytes = bytemuck::cast_slice(data).to_vec();
        self.inputs.push(Input { pe, name: name.to_owned(), bytes });
        self
    }

    /// Reads a [variable](Program::variable) from every PE when the run ends, however it ends.
    /// `name` can also be an address and a count of bytes, such as `0x7000:16`.
    pub fn collect(mut self, name: &str) -> Self {
        self.collected.push(name.to_owned());
        self
    }

    /// Lets a program built with newlib open files inside `folder`. Otherwise it can open none.
    pub fn files_in(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), ..self }
    }

    /// Ends the run after this much of the host's time.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.limits.time = Some(timeout);
        self
    }

    /// Ends the run after this many cycles. On the emulator that is the same point every time.
    pub fn max_cycles(mut self, cycles: u64) -> Self {
        self.limits.cycles = Some(cycles);
        self
    }

    /// Lets `monitor` follow the run and stop it.
    pub fn monitor(mut self, monitor: &Monitor) -> Self {
        self.limits.monitor = monitor.clone();
        self
    }

    /// Runs on the [usual chip](Self::chip), with this process's standard input, output and error.
    pub fn run(&self) -> Result<Outcome, Error> {
        self.start()?.finish()
    }

    /// Runs on `chip` with this process's standard input, which cannot hold it past its limits.
    pub fn run_with_stdin(
        &self,
        chip: &mut dyn Chip,
        stdout: &mut dyn Write,
        stderr: &mut dyn Write,
    ) -> Result<Outcome, Error> {
        let stdin = &mut TimedStdin::new(self.limits.time, &self.limits.monitor);
        self.run_on(chip, Console { stdin, stdout, stderr })
    }

    /// Runs on the emulator with no input, and keeps the output.
    pub fn capture(&self) -> Result<Captured, Error> {
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let console = Console { stdin: &mut io::empty(), stdout: &mut stdout, stderr: &mut stderr };
        let outcome = self.run_on(&mut self.emulator(), console)?;
        let [stdout, stderr] = [stdout, stderr].map(|text| String::from_utf8_lossy(&text).into());
        Ok(Captured { outcome, stdout, stderr })
    }

    /// This job's [emulator](Self::emulator), or this machine's own chip if `ESHMEM_BOARD` is 1.
    pub fn chip(&self) -> Result<Box<dyn Chip>, Error> {
        Ok(if std::env::var_os("ESHMEM_BOARD").is_some_and(|value| value == "1") {
            Box::new(Board::open().map_err(ChipError::from)?)
        } else {
            Box::new(self.emulator())
        })
    }

    /// An emulator with this job's [`mesh`](Self::mesh), [`chaos`](Self::chaos) and
    /// [`weak_dram`](Self::weak_dram).
    pub fn emulator(&self) -> Emulator {
        self.observed_emulator(Detail::Nothing)
    }

    /// Such an emulator that also lists events.
    pub fn observed_emulator(&self, detail: Detail) -> Emulator {
        let mut options = Options::default();
        options.detail = detail;
        options.chaos = self.chaos;
        options.weak_dram = self.weak_dram;
        Emulator::new(self.mesh, options)
    }

    /// Resets `chip` and runs on it. The mesh is the chip's own.
    pub fn run_on(&self, chip: &mut dyn Chip, console: Console) -> Result<Outcome, Error> {
        self.start_with(chip, console)?.finish()
    }

    /// Starts it on the [usual chip](Self::chip), with this process's standard streams.
    pub fn start(&self) -> Result<RunningJob<'static>, Error> {
        self.start_on(self.chip()?)
    }

    /// Resets `chip`, which may be a borrowed one, and starts there.
    pub fn start_on<'a>(&self, chip: impl Chip + 'a) -> Result<RunningJob<'a>, Error> {
        start_all(self.load(Box::new(chip), Streams::standard(&self.limits))?)
    }

    /// Likewise, with streams of your own.
    pub fn start_with<'a, 'console: 'a>(
        &self,
        chip: impl Chip + 'a,
        console: Console<'console>,
    ) -> Result<RunningJob<'a>, Error> {
        start_all(self.load_on(chip, console)?)
    }

    /// Likewise, but leaves it to the caller to [start each PE](RunningJob::start_pe).
    pub fn load_on<'a, 'console: 'a>(
        &self,
        chip: impl Chip + 'a,
        console: Console<'console>,
    ) -> Result<RunningJob<'a>, Error> {
        self.load(Box::new(chip), console.into())
    }

    /// Like [`RunningJob::empty`], with this job's limits, files and environment.
    #[doc(hidden)]
    pub fn start_empty<'a>(&self, mut chip: impl Chip + 'a) -> Result<RunningJob<'a>, Error> {
        let (pes, files) = (chip.mesh().cores(), Files::new(self.folder.as_deref())?);
        chip.reset()?;
        let streams = Streams::standard(&self.limits);
        let relay = Relay::new(Box::new(chip), pes, streams, files, self.limits.clone());
        let relay = relay.with_environment(&self.environment);
        Ok(RunningJob::new(relay, vec![Vec::new(); pes], Vec::new()))
    }

    fn load<'a>(
        &self,
        mut chip: Box<dyn Chip + 'a>,
        streams: Streams<'a>,
    ) -> Result<RunningJob<'a>, Error> {
        let mesh = chip.mesh();
        let programs = self.programs(mesh)?;
        let inputs = self.inputs.iter().map(|Input { pe, name, bytes }| {
            find(&programs, *pe, |program| loader::input_address(program, mesh, name, bytes.len()))
        });
        let inputs = inputs.collect::<Result<Vec<_>, _>>()?;
        let collected = self.collected.iter().map(|name| {
            let look_up = |program| loader::place(program, mesh, name, None);
            let mut places = find(&programs, None, look_up)?;
            for (pe, symbol) in &mut places {
                symbol.address = programs[*pe].address_on(*pe, symbol.address);
            }
            Ok((name.clone(), places))
        });
        let collected = collected.collect::<Result<_, Error>>()?;
        let files = Files::new(self.folder.as_deref())?;
        let arguments = |pe| &self.other_arguments.get(&pe).unwrap_or(&self.arguments)[..];
        let plan = Plan::new(mesh, programs.iter().copied().zip((0..).map(arguments)).collect())?;

        log::debug!("loading {} into {} PEs", self.program.name(), programs.len());
        plan.load_all(&mut chip)?;
        for (input, mut places) in self.inputs.iter().zip(inputs) {
            places.iter_mut().for_each(|(pe, at)| *at = programs[*pe].address_on(*pe, *at));
            places.dedup_by(|a, b| a.1 == b.1 && Region::of(a.1) != Region::Local);
            for (index, address) in places {
                Core { chip: &mut chip, index }.write(address, &input.bytes)?;
            }
        }
        let relay = Relay::new(chip, programs.len(), streams, files, self.limits.clone());
        let mut relay = relay.with_environment(&self.environment);
        programs.iter().enumerate().for_each(|(pe, program)| relay.set_program(pe, program));
        Ok(RunningJob::new(relay, plan.queues, collected))
    }

    /// How many PEs it runs on a chip with this mesh, if they fit.
    pub fn pe_count(&self, mesh: Mesh) -> usize {
        self.pes.unwrap_or(mesh.cores())
    }

    /// The program of every PE that has no other.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The program of PE `pe`.
    pub fn program_of(&self, pe: usize) -> &Program {
        self.other_programs.get(&pe).unwrap_or(&self.program)
    }

    /// Each PE's program.
    fn programs(&self, mesh: Mesh) -> Result<Vec<&Program>, Error> {
        let (pes, cores) = (self.pe_count(mesh), mesh.cores());
        let named = self.other_programs.keys().chain(self.other_arguments.keys()).copied();
        match named.chain(self.inputs.iter().filter_map(|input| input.pe)).max() {
            _ if pes == 0 => Err(Error::NoPes),
            _ if pes > cores => Err(Error::TooManyPes { pes, cores }),
            Some(pe) if pe >= pes => Err(Error::NoSuchPe { pe, pes }),
            _ => Ok((0..pes).map(|pe| self.program_of(pe)).collect()),
        }
    }
}

fn start_all(mut job: RunningJob) -> Result<RunningJob, Error> {
    (0..job.pes()).try_for_each(|pe| job.start_pe(pe)).map(|()| job)
}

/// Looks a variable up for one PE or for all. Not every program of a job need have it.
fn find<'a, T>(
    programs: &[&'a Program],
    only: Option<usize>,
    look_up: impl Fn(&'a Program) -> Result<T, Error>,
) -> Result<Vec<(usize, T)>, Error> {
    let (mut found, mut unknown) = (Vec::new(), None);
    for pe in only.map_or(0..programs.len(), |pe| pe..pe + 1) {
        match look_up(programs[pe]) {
            Ok(place) => found.push((pe, place)),
            Err(error @ Error::UnknownSymbol { .. }) => unknown = Some(error),
            Err(error) => return Err(error),
        }
    }
    unknown.filter(|_| found.is_empty()).map_or(Ok(found), Err)
}
