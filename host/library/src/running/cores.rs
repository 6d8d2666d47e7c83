//! Control of single cores, for a host that loads and restarts them as it goes.

use eshmem_chip::HostAccess;
use eshmem_contract::memory::SRAM_SIZE;
use eshmem_isa::Special;

use super::RunningJob;
use crate::loader::Plan;
use crate::{Ending, Error, Outcome, Program, Workgroup};

impl RunningJob<'_> {
    /// Resets one PE's core and loads `program` into it, while the others go on. Different programs
    /// must be built together or wholly for SRAM, or one overwrites what the other has in DRAM.
    pub fn load_pe(
        &mut self,
        pe: usize,
        program: &Program,
        arguments: &[String],
    ) -> Result<(), Error> {
        self.ensure_pe(pe).and_then(|()| self.ensure_can_go_on())?;
        let plan = Plan::new(self.mesh(), vec![(program, arguments); self.pes()])?;
        self.load(&plan, &[pe])
    }

    /// Loads some `members` of a workgroup, which counts them row by row, as the eSDK's loader does.
    /// The program takes the group for its whole job. Clearing each core's SRAM takes time.
    pub fn load_workgroup(
        &mut self,
        group: Workgroup,
        members: &[usize],
        program: &Program,
    ) -> Result<(), Error> {
        let cores = group.cores(self.mesh())?;
        for &member in members {
            let pe = cores.get(member).ok_or(Error::NoSuchPe { pe: member, pes: cores.len() })?;
            self.ensure_pe(*pe)?;
        }
        let plan = Plan::for_workgroup(self.mesh(), program, group)?;
        for &member in members {
            self.reset_pe(cores[member])?;
        }
        let sram = self.relay.core(0).global(0);
        self.spend(HostAccess::Write, sram, members.len() * SRAM_SIZE as usize)?;
        self.ensure_can_go_on()?;
        self.load(&plan, members)
    }

    fn load(&mut self, plan: &Plan, members: &[usize]) -> Result<(), Error> {
        for &member in members {
            let pe = plan.core(self.mesh(), member);
            self.reset_pe(pe)?;
            self.relay.set_program(pe, plan.program(member));
            self.queues[pe] = plan.queues[member].clone();
            plan.load_member(self.relay.chip(), member)?;
        }
        plan.load_shared(self.relay.chip())
    }

    /// Starts a PE that has only been loaded, or that has been reset since it ran.
    pub fn start_pe(&mut self, pe: usize) -> Result<(), Error> {
        self.ensure_pe(pe)?;
        Ok(self.relay.start(pe)?)
    }

    /// Stops a PE and resets its registers. Its memory stays, so it can start again.
    pub fn reset_pe(&mut self, pe: usize) -> Result<(), Error> {
        self.ensure_pe(pe)?;
        let mut core = self.relay.core(pe);
        core.reset()?;
        // These belong to the mesh's node, which a core's reset leaves alone.
        for register in [Special::MESHCONFIG, Special::MULTICAST] {
            core.write(register.offset(), &[0; 4])?;
        }
        self.relay.note_reset(pe);
        Ok(())
    }

    /// Resets the whole chip. The job and its clock go on.
    pub fn reset(&mut self) -> Result<(), Error> {
        // A model would start its clock afresh, and has no link that could need the reset.
        if self.relay.chip().inspect().is_none() {
            self.relay.chip().reset()?;
        }
        (0..self.pes()).try_for_each(|pe| self.reset_pe(pe))
    }

    /// What the PEs can do without the host. Only the emulator can tell that they do nothing.
    #[doc(hidden)]
    pub fn activity(&mut self) -> Activity {
        if self.relay.is_stuck() {
            Activity::Still
        } else if self.relay.is_deadlocked() {
            Activity::Polling
        } else {
            Activity::Working
        }
    }

    /// Ends the job with a reason of the host's, so that the outcome says where each PE is.
    #[doc(hidden)]
    pub fn give_up(mut self, reason: Ending) -> Result<Outcome, Error> {
        self.end(reason)
    }
}

/// What a job's PEs are doing, as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// Something may yet come of it.
    Working,
    /// They wait for the host, and some poll across the mesh.
    Polling,
    /// They wait for the host or have ended, and time costs the emulator nothing.
    Still,
}
