//! Copies between SRAM and DRAM that a DMA channel makes while the core computes.
//!
//! They count as puts: they share the channels, and the same fence or quiet completes them.

use super::channel::{IS_PUTTING, next_idle};
use super::dram::{confirm_with, confirm_writes, token_of_this_pe};
use super::dram_copy::{Stage, is_fetched_as_it_lies, read_rows, write_rows};
use crate::chip::address::{Base, address_of};
use crate::chip::dma::{Channel, Reply};
use crate::chip::per_core::PerCore;
use crate::chip::rows::Rows;

/// A read of fewer bytes frees its channel once it has asked for them, so that the next can follow
/// at once. In a longer one, the wait for the last reply hardly counts.
const LEAST_AWAITED: usize = 1024;

/// For each channel, how its last read ends, if that may not have arrived.
static READS: [PerCore<Option<Reply>>; 2] = [const { PerCore::new(None) }; 2];
/// The channel whose writes may not have arrived. Those of two would break each other's bursts.
static WRITER: PerCore<Option<Channel>> = PerCore::new(None);

/// Whether a channel takes at most twice the packets that the core would. Else the core copies.
#[inline(always)]
fn suits_a_channel(rows: &Rows) -> bool {
    !rows.is_empty() && (rows.unit() == 4 || is_fetched_as_it_lies(rows))
}

/// Makes a copy that was only to be started, so that `--check` takes none of it for unfinished.
#[inline(always)]
#[role(Internal)]
pub fn at_once(copy: impl FnOnce()) {
    copy();
}

/// Starts a [`read_rows`].
///
/// # Safety
/// Its conditions hold until [`finish`].
#[inline(never)]
#[role(NonBlocking)]
pub unsafe fn start_read(rows: &Rows) {
    if !suits_a_channel(rows) || !rows.to.is_in_sram() {
        // SAFETY: its conditions hold.
        return at_once(|| unsafe { read_rows(rows) });
    }
    IS_PUTTING.set(true);
    let channel = next_idle();
    let reply = if rows.bytes < LEAST_AWAITED { Reply::Left } else { Reply::Awaited };
    READS[channel as usize].set(Some(reply));
    // SAFETY: `next_idle` gave the channel, the destination is in SRAM, and `finish` awaits it.
    unsafe { channel.start_rows(rows, reply) }
}

/// Starts a [`write_rows`].
///
/// # Safety
/// Its conditions hold until [`finish`].
#[inline(never)]
#[role(NonBlocking)]
pub unsafe fn start_write(rows: &Rows) {
    // A channel puts nothing between doublewords for one address, which the link mishandles.
    let may_repeat = rows.bytes == 8 && (rows.count == 1 || rows.to_step == 0);
    if !suits_a_channel(rows) || !rows.from.is_in_sram() || may_repeat {
        // SAFETY: its conditions hold.
        return at_once(|| unsafe { write_rows(rows) });
    }
    // Nothing says that a DMA write stays behind the core's own.
    confirm_writes();
    IS_PUTTING.set(true);
    let channel = WRITER.get().unwrap_or_else(next_idle);
    WRITER.set(Some(channel));
    // SAFETY: the channel stays this core's, and the source in SRAM, until `finish`.
    unsafe { channel.start_rows(rows, Reply::Left) }
}

/// Waits until all that was started here has arrived. The channels are still this core's.
#[inline(always)]
#[role(Internal, Dram)]
pub fn finish() {
    // With no loop, each test folds away in a program that starts no read.
    if let Some(reply) = READS[0].take() {
        finish_read(Channel::Zero, reply);
    }
    if let Some(reply) = READS[1].take() {
        finish_read(Channel::One, reply);
    }
    if let Some(channel) = WRITER.take() {
        channel.drain();
        confirm_with(|slot, token| {
            // SAFETY: the channel is this core's and idle, and is awaited while `token` lives.
            unsafe { channel.send(Base::LOCAL + slot, address_of(&token), 4) };
            channel.drain();
        });
    }
}

#[inline(never)]
#[role(Internal)]
fn finish_read(channel: Channel, reply: Reply) {
    channel.drain();
    if reply == Reply::Left {
        // Replies keep their order, so one more read that is awaited stands for all before it.
        let mut unused = Stage::<8>::EMPTY;
        // SAFETY: the channel is this core's and idle, and is awaited while `unused` lives.
        unsafe { channel.fetch(unused.address(), token_of_this_pe(), 4) };
        channel.drain();
    }
}
