//! A job whose PEs run while the host talks to them.
//!
//! Everything happens inside the host's calls. On the emulator the clock moves only there, by the
//! time that each access takes on a board, so a host program gives the same cycles on every run.

mod cores;
mod queues;
mod variables;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

pub use cores::Activity;
use eshmem_chip::HostAccess;
use eshmem_contract::memory::CLOCK_HZ;
pub use queues::{ToHost, ToMesh};

use crate::loader::Queue;
use crate::memory::{Core, Region};
use crate::relay::{Host, Relay};
use crate::{Chip, Ending, Error, Job, Mesh, Outcome, Symbol};

/// On the emulator, the cores run between pieces of an access that are this long.
const PIECE_BYTES: usize = 256;

/// A wait looks again after an eighth of its time so far, within these cycles.
const SHORTEST_PAUSE: u64 = 600;
const LONGEST_PAUSE: u64 = 60_000;

/// A variable to read when the job ends, with the PEs that have it.
pub(crate) type Collected = (String, Vec<(usize, Symbol)>);

/// A job in progress, from [`Job::start`](crate::Job::start). Dropping it halts the cores.
///
/// Prints are relayed during each call. Times are the chip's: on the emulator, a time-out of a
/// second is 600 million cycles, however long those take.
#[must_use = "dropping it halts the cores"]
pub struct RunningJob<'a> {
    relay: Relay<'a>,
    /// Each PE's.
    queues: Vec<Vec<Queue>>,
    collected: Vec<Collected>,
    /// How the job went, once it cannot go on.
    outcome: Option<Outcome>,
    /// When a chip that runs by itself is next asked whether a PE needs the host.
    next_look: u64,
}

/// What a wait finds when it looks.
enum Look {
    Ready,
    /// Not yet, but something has moved.
    Changed,
    Same,
}

/// Why a wait has failed, in a job that can go on.
enum GaveUp {
    TimedOut,
    /// With the diagnosis.
    Stuck(String),
}

impl<'a> RunningJob<'a> {
    pub(crate) fn new(
        relay: Relay<'a>,
        queues: Vec<Vec<Queue>>,
        collected: Vec<Collected>,
    ) -> Self {
        Self { relay, queues, collected, outcome: None, next_look: 0 }
    }

    /// Resets `chip`, and makes each core a PE with no program, for a host that
    /// [loads](Self::load_pe) them one by one. They have this process's standard streams.
    pub fn empty(chip: impl Chip + 'a) -> Result<Self, Error> {
        Job::without_program().start_empty(chip)
    }

    /// The mesh that it runs on.
    pub fn mesh(&self) -> Mesh {
        self.relay.mesh()
    }

    /// How many PEs it has.
    pub fn pes(&self) -> usize {
        self.queues.len()
    }

    /// The cycles since it was loaded.
    pub fn cycles(&self) -> u64 {
        self.relay.cycles()
    }

    /// Those cycles, as time on the chip.
    pub fn elapsed(&self) -> Duration {
        Duration::from_secs_f64(self.cycles() as f64 / f64::from(CLOCK_HZ))
    }

    /// Reads memory or registers at a global address.
    pub fn read_bytes(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), Error> {
        let piece = self.piece_bytes();
        for (index, bytes) in bytes.chunks_mut(piece).enumerate() {
            let address = address.wrapping_add((index * piece) as u32);
            self.spend(HostAccess::Read, address, bytes.len())?;
            self.relay.chip().read(address, bytes)?;
        }
        Ok(())
    }

    /// Writes memory or registers at a global address.
    pub fn write_bytes(&mut self, address: u32, bytes: &[u8]) -> Result<(), Error> {
        let piece = self.piece_bytes();
        for (index, bytes) in bytes.chunks(piece).enumerate() {
            let address = address.wrapping_add((index * piece) as u32);
            self.spend(HostAccess::Write, address, bytes.len())?;
            self.relay.chip().write(address, bytes)?;
        }
        self.relay.note_progress();
        Ok(())
    }

    /// Lets `time` pass on the chip. On the emulator, this stands for the host's own work.
    pub fn sleep(&mut self, time: Duration) -> Result<(), Error> {
        self.serve_for(to_cycles(time), Host::Busy)?;
        self.ensure_can_go_on()
    }

    /// Closes every queue to the mesh, and waits for the job's end. PEs that then wait for the host
    /// are a deadlock.
    pub fn finish(mut self) -> Result<Outcome, Error> {
        self.close_all_queues()?;
        let ending = self.serve_for(u64::MAX, Host::Waiting)?;
        self.end(ending.unwrap_or(Ending::OutOfCycles))
    }

    /// Halts the PEs wherever they are. Unless the job has already ended, that is a success.
    pub fn stop(mut self) -> Result<Outcome, Error> {
        let ending = self.serve_for(0, Host::Busy)?;
        self.end(ending.unwrap_or_else(|| self.relay.ending_if_stopped()))
    }

    fn end(&mut self, ending: Ending) -> Result<Outcome, Error> {
        let mut outcome = self.outcome.take().map_or_else(|| self.relay.end(ending), Ok)?;
        log::debug!("ended after {} cycles: {:?}", outcome.cycles, outcome.ending);
        for (name, places) in &self.collected {
            collect(self.relay.chip(), name, places, &mut outcome)?;
        }
        Ok(outcome)
    }

    /// Serves the PEs for `cycles`, or says why it has not.
    fn serve_for(&mut self, cycles: u64, host: Host) -> Result<Option<Ending>, Error> {
        if let Some(outcome) = &self.outcome {
            return Ok(Some(outcome.ending));
        }
        let ending = self.relay.serve_until(self.cycles().saturating_add(cycles), host)?;
        // The host can free a PE that is stuck, and load one that has exited.
        if let Some(ending) = ending.filter(|it| !matches!(it, Ending::Stuck | Ending::Exited)) {
            self.outcome = Some(self.relay.end(ending)?);
        }
        Ok(ending)
    }

    fn piece_bytes(&mut self) -> usize {
        if self.relay.chip().inspect().is_some() { PIECE_BYTES } else { isize::MAX as usize }
    }

    /// Lets the time of an access pass, where it does not pass by itself.
    fn spend(&mut self, access: HostAccess, address: u32, length: usize) -> Result<(), Error> {
        let model = self.relay.chip().inspect();
        if let Some(cycles) = model.map(|model| model.access_cycles(access, address, length)) {
            self.serve_for(cycles, Host::Busy)?;
        } else if self.cycles() >= self.next_look {
            self.serve_for(0, Host::Busy)?;
            self.next_look = self.cycles() + LONGEST_PAUSE;
        }
        Ok(())
    }

    /// Looks again and again. Whatever ends the wait, there is one more look after it.
    fn wait(
        &mut self,
        timeout: Duration,
        mut look: impl FnMut(&mut Self) -> Result<Look, Error>,
    ) -> Result<Result<(), GaveUp>, Error> {
        let start = self.cycles();
        let deadline = start.saturating_add(to_cycles(timeout));
        let mut ending = None;
        loop {
            let is_overdue = self.cycles() >= deadline;
            match (look(self)?, ending) {
                (Look::Ready, _) => return Ok(Ok(())),
                (Look::Same, Some(Ending::Stuck)) => {
                    return Ok(Err(GaveUp::Stuck(self.relay.outcome(Ending::Stuck)?.diagnosis())));
                }
                (_, None | Some(Ending::Stuck)) if is_overdue => return Ok(Err(GaveUp::TimedOut)),
                (_, None | Some(Ending::Stuck)) => {}
                (_, Some(_)) => self.ensure_running()?,
            }
            let pause = ((self.cycles() - start) / 8).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
            ending = self.serve_for(pause, Host::Waiting)?;
            if ending.is_none() && self.cycles() >= deadline && self.relay.is_deadlocked() {
                ending = Some(Ending::Stuck);
            }
        }
    }

    fn ensure_pe(&self, pe: usize) -> Result<(), Error> {
        if pe < self.pes() { Ok(()) } else { Err(Error::NoSuchPe { pe, pes: self.pes() }) }
    }

    /// Fails once a panic, a fault or a limit has ended the job.
    fn ensure_can_go_on(&mut self) -> Result<(), Error> {
        if self.relay.is_ending() {
            self.serve_for(u64::MAX, Host::Waiting)?;
        }
        self.outcome.clone().map_or(Ok(()), |outcome| Err(Error::Ended(Box::new(outcome))))
    }

    /// Fails once every PE has exited, too.
    fn ensure_running(&mut self) -> Result<(), Error> {
        self.ensure_can_go_on()?;
        match self.relay.ending_if_stopped() {
            Ending::Exited => Err(Error::Ended(Box::new(self.relay.outcome(Ending::Exited)?))),
            _ => Ok(()),
        }
    }
}

impl Drop for RunningJob<'_> {
    fn drop(&mut self) {
        if let Err(error) = self.relay.shut_down() {
            log::debug!("{error}");
        }
    }
}

impl GaveUp {
    fn into_error(self, waiting_for: String) -> Error {
        match self {
            Self::TimedOut => Error::TimedOut { waiting_for },
            Self::Stuck(diagnosis) => Error::Stuck { waiting_for, diagnosis },
        }
    }
}

fn to_cycles(time: Duration) -> u64 {
    let cycles = time.as_nanos() * u128::from(CLOCK_HZ) / Duration::from_secs(1).as_nanos();
    cycles.try_into().unwrap_or(u64::MAX)
}

/// Reads a variable from each PE. One with a global address is read once and shared.
fn collect(
    chip: &mut dyn Chip,
    name: &str,
    places: &[(usize, Symbol)],
    outcome: &mut Outcome,
) -> Result<(), Error> {
    let mut shared: HashMap<_, Arc<[u8]>> = HashMap::new();
    for &(index, Symbol { address, size, .. }) in places {
        let bytes = match shared.get(&(address, size)) {
            Some(bytes) => Arc::clone(bytes),
            None => Core { chip, index }.read(address, size.into())?.unwrap_or_default().into(),
        };
        if Region::of(address) != Region::Local {
            shared.insert((address, size), Arc::clone(&bytes));
        }
        outcome.pes[index].variables.insert(name.to_owned(), bytes);
    }
    Ok(())
}
