//! The host's end of the queues that [`eshmem_contract::queue`] describes.

use std::any::type_name;
use std::marker::PhantomData;
use std::mem::offset_of;
use std::time::Duration;

use bytemuck::Pod;
use eshmem_chip::HostAccess;
use eshmem_contract::queue::{Header, TO_HOST, TO_MESH};

use super::{GaveUp, Look, RunningJob};
use crate::Error;

/// Names a kernel's queues to the host. It reads what the kernel's own `queues!` reads, so one file
/// can declare them for both.
///
/// ```
/// eshmem_host::queues! {
///     static FRAMES: ToMesh<[u8; 1024], 4>;
///     static SUMS: ToHost<u32, 4>;
/// }
/// ```
#[macro_export]
macro_rules! queues {
    ($($(#[$attribute:meta])* $visibility:vis static $name:ident: $kind:ident<$item:ty, $capacity:tt>;)*) => {$(
        $(#[$attribute])*
        $visibility static $name: $crate::$kind<$item> = {
            let _capacity: usize = $capacity;
            $crate::$kind::named(stringify!($name))
        };
    )*};
}

/// The name of a queue that takes `T`s from the host to a PE. Each PE has its own.
#[derive(Clone, Copy, Debug)]
pub struct ToMesh<T>(&'static str, PhantomData<fn(T)>);

/// The name of a queue that takes `T`s from a PE to the host. Each PE has its own.
#[derive(Clone, Copy, Debug)]
pub struct ToHost<T>(&'static str, PhantomData<fn() -> T>);

impl<T> ToMesh<T> {
    /// The queue that the kernel declares with this name, as a C kernel does.
    pub const fn named(name: &'static str) -> Self {
        Self(name, PhantomData)
    }
}

impl<T> ToHost<T> {
    /// The queue that the kernel declares with this name, as a C kernel does.
    pub const fn named(name: &'static str) -> Self {
        Self(name, PhantomData)
    }
}

/// A PE, and an index among its queues.
type Place = (usize, usize);

impl RunningJob<'_> {
    /// Sends `item` to PE `pe`, waiting while its queue is full.
    ///
    /// It fails with [`Error::QueueFull`], and then the job is still running and nothing was sent;
    /// or with [`Error::PeExited`] or [`Error::Ended`].
    pub fn send<T: Pod>(
        &mut self,
        pe: usize,
        queue: &ToMesh<T>,
        item: &T,
        timeout: Duration,
    ) -> Result<(), Error> {
        let place = self.find_queue::<T>(pe, queue.0, TO_MESH)?;
        if let Err(why) = self.wait(timeout, |job| job.look_for_room(place, queue.0))? {
            let diagnosis = if let GaveUp::Stuck(diagnosis) = why { Some(diagnosis) } else { None };
            return Err(Error::QueueFull { name: queue.0.to_owned(), pe, diagnosis });
        }
        self.put_item(place, item)
    }

    /// Sends `item` if there is room now, and says whether there was.
    pub fn try_send<T: Pod>(
        &mut self,
        pe: usize,
        queue: &ToMesh<T>,
        item: &T,
    ) -> Result<bool, Error> {
        let place = self.find_queue::<T>(pe, queue.0, TO_MESH)?;
        match self.look_for_room(place, queue.0)? {
            Look::Ready => self.put_item(place, item).map(|()| true),
            _ => Ok(false),
        }
    }

    /// Takes PE `pe`'s next item, waiting while there is none.
    ///
    /// It fails as [`wait_until`](Self::wait_until) does, or with [`Error::PeExited`]. However a PE
    /// ends, all that it has sent comes first.
    pub fn receive<T: Pod>(
        &mut self,
        pe: usize,
        queue: &ToHost<T>,
        timeout: Duration,
    ) -> Result<T, Error> {
        let place = self.find_queue::<T>(pe, queue.0, TO_HOST)?;
        let waited = self.wait(timeout, |job| job.look_for_item(place, queue.0))?;
        waited.map_err(|why| why.into_error(format!("an item in `{}` of PE {pe}", queue.0)))?;
        self.take_item(place)
    }

    /// Takes the next item if there is one now.
    pub fn try_receive<T: Pod>(
        &mut self,
        pe: usize,
        queue: &ToHost<T>,
    ) -> Result<Option<T>, Error> {
        let place = self.find_queue::<T>(pe, queue.0, TO_HOST)?;
        match self.look_for_item(place, queue.0)? {
            Look::Ready => self.take_item(place).map(Some),
            _ => Ok(None),
        }
    }

    /// Tells PE `pe` that nothing follows what is in its queue.
    pub fn close<T: Pod>(&mut self, pe: usize, queue: &ToMesh<T>) -> Result<(), Error> {
        let place = self.find_queue::<T>(pe, queue.0, TO_MESH)?;
        self.close_queue(place)
    }

    pub(super) fn close_all_queues(&mut self) -> Result<(), Error> {
        for pe in 0..self.pes() {
            for index in 0..self.queues[pe].len() {
                if self.queues[pe][index].direction == TO_MESH {
                    self.close_queue((pe, index))?;
                }
            }
        }
        Ok(())
    }

    fn find_queue<T>(&self, pe: usize, name: &str, direction: u16) -> Result<Place, Error> {
        self.ensure_pe(pe)?;
        let address = self.relay.program(pe).variable(name)?.address;
        let mut queues = self.queues[pe].iter().enumerate();
        match queues.find(|(_, queue)| queue.header == address && queue.direction == direction) {
            Some((index, queue)) if queue.item_size as usize == size_of::<T>() => Ok((pe, index)),
            Some((_, queue)) => Err(Error::WrongItem {
                name: name.to_owned(),
                size: queue.item_size as usize,
                given: type_name::<T>(),
                given_size: size_of::<T>(),
            }),
            None => {
                let to = if direction == TO_MESH { "mesh" } else { "host" };
                Err(Error::NotAQueue { name: name.to_owned(), to })
            }
        }
    }

    fn look_for_room(&mut self, (pe, index): Place, name: &str) -> Result<Look, Error> {
        if self.queues[pe][index].is_closed {
            return Err(Error::QueueClosed { name: name.to_owned(), pe });
        }
        self.ensure_alive(pe, name)?;
        if self.queues[pe][index].is_full() {
            self.read_pe_count((pe, index))?;
        }
        Ok(if self.queues[pe][index].is_full() { Look::Same } else { Look::Ready })
    }

    fn look_for_item(&mut self, (pe, index): Place, name: &str) -> Result<Look, Error> {
        // Asking first leaves no moment in which a PE could send and end unseen.
        let has_ended = self.outcome.is_some() || self.relay.exit_status(pe).is_some();
        if self.queues[pe][index].is_empty() {
            self.read_pe_count((pe, index))?;
        }
        if !self.queues[pe][index].is_empty() {
            return Ok(Look::Ready);
        } else if has_ended {
            self.ensure_alive(pe, name)?;
        }
        Ok(Look::Same)
    }

    fn ensure_alive(&mut self, pe: usize, queue: &str) -> Result<(), Error> {
        self.ensure_can_go_on()?;
        let exited = |status| Err(Error::PeExited { name: queue.to_owned(), pe, status });
        self.relay.exit_status(pe).map_or(Ok(()), exited)
    }

    fn put_item<T: Pod>(&mut self, (pe, index): Place, item: &T) -> Result<(), Error> {
        self.write_bytes(self.queues[pe][index].next_slot(), bytemuck::bytes_of(item))?;
        self.count_item((pe, index))
    }

    fn take_item<T: Pod>(&mut self, (pe, index): Place) -> Result<T, Error> {
        let mut item = T::zeroed();
        self.read_bytes(self.queues[pe][index].next_slot(), bytemuck::bytes_of_mut(&mut item))?;
        self.count_item((pe, index)).map(|()| item)
    }

    fn count_item(&mut self, (pe, index): Place) -> Result<(), Error> {
        self.queues[pe][index].host_count += 1;
        let count = self.queues[pe][index].host_count as u32;
        self.write_header((pe, index), offset_of!(Header, host_count), count)
    }

    fn close_queue(&mut self, (pe, index): Place) -> Result<(), Error> {
        match std::mem::replace(&mut self.queues[pe][index].is_closed, true) {
            true => Ok(()),
            false => self.write_header((pe, index), offset_of!(Header, is_closed), 1),
        }
    }

    fn read_pe_count(&mut self, (pe, index): Place) -> Result<(), Error> {
        let (address, mut word) = (self.field((pe, index), offset_of!(Header, pe_count)), [0; 4]);
        self.read_bytes(address, &mut word)?;
        self.queues[pe][index].pe_count = u32::from_le_bytes(word);
        Ok(())
    }

    fn write_header(&mut self, place: Place, offset: usize, word: u32) -> Result<(), Error> {
        let address = self.field(place, offset);
        self.spend(HostAccess::Write, address, 4)?;
        self.relay.note_progress();
        Ok(self.relay.chip().write_repeatable(address, &word.to_le_bytes())?)
    }

    fn field(&mut self, (pe, index): Place, offset: usize) -> u32 {
        self.relay.core(pe).global(self.queues[pe][index].header + offset as u32)
    }
}
