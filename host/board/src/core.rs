//! Writes to one core that are known to have landed, over a link that can delay and lose them.
//!
//! The mesh acknowledges nothing, and lets a read pass a write. But writes to one core keep their
//! order. So once a token has been seen to land, each earlier write has landed or never will, and
//! the core's state tells which.

use std::time::Duration;

use eshmem_contract::memory::CORE_ID_SHIFT;
use eshmem_isa::{Register, Special};

use crate::BoardError;
use crate::bus::{Bus, PATIENCE};

/// Holds the token. It changes nothing but which multicasts the core would take meanwhile.
const TOKEN: Special = Special::MULTICAST;
/// The pause between two looks at the token.
const TOKEN_POLL: Duration = Duration::from_micros(1);
/// A token that takes longer is sent again.
const TOKEN_TIMEOUT: Duration = Duration::from_micros(100);

/// How often a write is sent, if each time it is lost and the token after it is not.
const MOST_TRIES: usize = 32;

/// Bits of DEBUGSTATUS.
const HALTED: u32 = 1;
const READ_PENDING: u32 = 2;
/// Bits of STATUS.
const ACTIVE: u32 = 1;
const NEGATIVE: u32 = 1 << 5;
const OVERFLOW: u32 = 1 << 7;
/// The bit of ILAT that starts a core.
pub const START: u32 = 1;

pub struct Core<'a> {
    pub bus: &'a mut Bus,
    pub index: usize,
}

impl Core<'_> {
    pub fn read(&mut self, register: Special) -> Result<u32, BoardError> {
        let mut word = [0; 4];
        self.bus.read(self.global(register.offset()), &mut word).map(|()| u32::from_le_bytes(word))
    }

    /// Whether it is halted, with no load or fetch still out.
    pub fn is_halted(&mut self) -> Result<bool, BoardError> {
        Ok(self.read(Special::DEBUGSTATUS)? & (HALTED | READ_PENDING) == HALTED)
    }

    /// Waits until no write of the host's is on its way to this core.
    pub fn drain(&mut self) -> Result<(), BoardError> {
        let original = self.read(TOKEN)?;
        self.set_token(original ^ 1)?;
        self.set_token(original)
    }

    /// Writes until it reads back, at a global address that nothing else changes meanwhile.
    pub fn write_confirmed(&mut self, address: u32, bytes: &[u8]) -> Result<(), BoardError> {
        self.bus.write(address, bytes)?;
        let mut found = vec![0; bytes.len()];
        for _ in 0..MOST_TRIES {
            self.drain()?;
            self.bus.read(address, &mut found)?;
            if found == bytes {
                return Ok(());
            }
            let words = bytes.chunks(4).zip(found.chunks(4)).zip((address..).step_by(4));
            for ((wanted, _), address) in words.filter(|((wanted, found), _)| wanted != found) {
                self.bus.retries.resent_writes += 1;
                self.bus.write(address, wanted)?;
            }
        }
        Err(BoardError::WritesLost { address })
    }

    /// Sends the first start since reset, and gives what [`confirm_start`](Self::confirm_start)
    /// needs. The two are apart so that all cores can start at nearly the same time.
    pub fn send_start(&mut self) -> Result<u32, BoardError> {
        let pc = self.read(Special::PC)?;
        self.bus.write_once(self.global(Special::ILATST.offset()), START).map(|()| pc)
    }

    pub fn confirm_start(&mut self, first_pc: u32) -> Result<(), BoardError> {
        // A start passes through these three states in this order, so the reads cannot miss it.
        self.confirm(Special::ILATST, START, |core| {
            Ok(core.read(Special::ILAT)? & START != 0
                || core.read(Special::STATUS)? & ACTIVE != 0
                || core.read(Special::PC)? != first_pc)
        })
    }

    /// Tells it to halt. One that waits for an answer that never comes does not, which is no error.
    pub fn halt(&mut self) -> Result<(), BoardError> {
        for _ in 0..MOST_TRIES {
            self.bus.write(self.global(Special::DEBUGCMD.offset()), &1_u32.to_le_bytes())?;
            self.drain()?;
            if self.read(Special::DEBUGSTATUS)? & HALTED != 0 {
                break;
            }
        }
        Ok(())
    }

    /// Resumes a halted core exactly once.
    ///
    /// A core that is halted afterwards has either missed the command, or run to its next TRAP,
    /// which may be the same one with the same operands. To tell the two apart, the host leaves a
    /// mark that any arithmetic wipes out: it inverts the flags AN and AV. Conditions test only
    /// whether those two differ, so the program goes the same way.
    pub fn resume(&mut self) -> Result<(), BoardError> {
        let marked = self.read(Special::STATUS)? ^ (NEGATIVE | OVERFLOW);
        self.bus.write(self.global(Special::STATUS.offset()), &marked.to_le_bytes())?;
        self.confirm(Special::STATUS, marked, |core| {
            Ok((core.read(Special::STATUS)? ^ marked) & (NEGATIVE | OVERFLOW) == 0)
        })?;
        let before = self.state()?;
        self.bus.write_once(self.global(Special::DEBUGCMD.offset()), 0)?;
        self.confirm(Special::DEBUGCMD, 0, |core| {
            Ok(core.read(Special::DEBUGSTATUS)? & HALTED == 0 || core.state()? != before)
        })
    }

    /// Sends a register's value again until it `has_landed`.
    fn confirm(
        &mut self,
        register: Special,
        value: u32,
        has_landed: impl Fn(&mut Self) -> Result<bool, BoardError>,
    ) -> Result<(), BoardError> {
        let address = self.global(register.offset());
        for _ in 0..MOST_TRIES {
            self.drain()?;
            if has_landed(self)? {
                return Ok(());
            }
            self.bus.retries.resent_writes += 1;
            self.bus.write_once(address, value)?;
        }
        Err(BoardError::WritesLost { address })
    }

    /// A halted core's PC and flags, and its registers up to the return address.
    fn state(&mut self) -> Result<(u32, u32, [u8; 4 * 15]), BoardError> {
        let mut registers = [0; _];
        self.bus.read(self.global(Register::new(0).offset()), &mut registers)?;
        Ok((self.read(Special::PC)?, self.read(Special::STATUS)?, registers))
    }

    fn set_token(&mut self, token: u32) -> Result<(), BoardError> {
        let (address, deadline) = (self.global(TOKEN.offset()), self.bus.kernel.now() + PATIENCE);
        while self.bus.kernel.now() < deadline {
            self.bus.write(address, &token.to_le_bytes())?;
            let lost_at = self.bus.kernel.now() + TOKEN_TIMEOUT;
            loop {
                // Reading the clock first gives the token one more look, however late the host is.
                let is_overdue = self.bus.kernel.now() >= lost_at;
                if self.read(TOKEN)? == token {
                    return Ok(());
                } else if is_overdue {
                    break;
                }
                self.bus.kernel.pause(TOKEN_POLL);
            }
            self.bus.retries.resent_writes += 1;
        }
        Err(BoardError::WritesLost { address })
    }

    fn global(&self, offset: u32) -> u32 {
        self.bus.driver.mesh.core_id(self.index) << CORE_ID_SHIFT | offset
    }
}
