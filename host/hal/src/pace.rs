//! Tells when a host program polls, so that the emulator's clock can move in strides.
//!
//! A poll takes a fraction of a microsecond on a board, and a trip between two processes here. So
//! a read that repeats an earlier one also waits, for a small part of the time polled so far.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Duration;

const POLLED_TIME_A_PAUSE: u32 = 64;
const LONGEST_PAUSE: Duration = Duration::from_micros(100);

/// A longer round of reads is no poll.
const MOST_PLACES: usize = 4096;

/// A program that has seen no change for so long, in so many polls, is taken to have no time-out.
const HOPELESS_TIME: Duration = Duration::from_secs(10);
const HOPELESS_POLLS: u32 = 10_000;

/// The reads since the program last changed anything. Times are by its clock.
#[derive(Default)]
pub struct Polls {
    /// A hash of what each address and length has given.
    seen: HashMap<(u32, usize), u64>,
    began: Option<Duration>,
    last_change: Duration,
    since_change: u32,
}

impl Polls {
    /// Notes a read, and gives the pause that goes with it.
    pub fn note_read(&mut self, now: Duration, address: u32, bytes: &[u8]) -> Duration {
        if self.seen.len() == MOST_PLACES {
            *self = Self::default();
        }
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(bytes);
        let earlier = self.seen.insert((address, bytes.len()), hash);
        if earlier == Some(hash) {
            self.since_change = self.since_change.saturating_add(1);
        } else {
            (self.last_change, self.since_change) = (now, 0);
        }
        earlier.map_or(Duration::ZERO, |_| self.pause(now))
    }

    /// The pause for one more poll.
    pub fn pause(&mut self, now: Duration) -> Duration {
        let polled = now - *self.began.get_or_insert(now);
        (polled / POLLED_TIME_A_PAUSE).clamp(Duration::from_nanos(100), LONGEST_PAUSE)
    }

    pub fn are_hopeless(&self, now: Duration) -> bool {
        self.since_change >= HOPELESS_POLLS && now - self.last_change >= HOPELESS_TIME
    }
}
