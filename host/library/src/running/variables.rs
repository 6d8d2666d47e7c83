//! A running program's variables, by name.

use std::any::type_name;
use std::time::Duration;

use bytemuck::Pod;

use super::{Look, RunningJob};
use crate::{Error, loader};

impl RunningJob<'_> {
    /// Reads PE `pe`'s [variable](crate::Program::variable) `name`, which is one `T`. A variable in
    /// DRAM is the same for every PE, unless it is symmetric. This works after the job has ended, too.
    pub fn read<T: Pod>(&mut self, pe: usize, name: &str) -> Result<T, Error> {
        let (address, mut value) = (self.whole::<T>(pe, name)?, T::zeroed());
        self.read_bytes(address, bytemuck::bytes_of_mut(&mut value)).map(|()| value)
    }

    /// Writes a variable that is one `T`. A PE that sees it also sees what the host wrote earlier.
    pub fn write<T: Pod>(&mut self, pe: usize, name: &str, value: T) -> Result<(), Error> {
        let address = self.whole::<T>(pe, name)?;
        self.ensure_running()?;
        self.write_bytes(address, bytemuck::bytes_of(&value))
    }

    /// Fills `values` from an array of `T`, from its element `first` on.
    pub fn read_slice<T: Pod>(
        &mut self,
        pe: usize,
        name: &str,
        first: usize,
        values: &mut [T],
    ) -> Result<(), Error> {
        let address = self.part(pe, name, first, values)?;
        self.read_bytes(address, bytemuck::cast_slice_mut(values))
    }

    /// Writes `values` into an array of `T`, from its element `first` on.
    pub fn write_slice<T: Pod>(
        &mut self,
        pe: usize,
        name: &str,
        first: usize,
        values: &[T],
    ) -> Result<(), Error> {
        let address = self.part(pe, name, first, values)?;
        self.ensure_running()?;
        self.write_bytes(address, bytemuck::cast_slice(values))
    }

    /// Waits until a variable that is one `T` meets `condition`, and returns it.
    ///
    /// It fails with [`Error::TimedOut`], with [`Error::Stuck`] as soon as the emulator finds that no
    /// PE can go on, or with [`Error::Ended`]. After the first two, the job is still running.
    pub fn wait_until<T: Pod>(
        &mut self,
        pe: usize,
        name: &str,
        timeout: Duration,
        mut condition: impl FnMut(T) -> bool,
    ) -> Result<T, Error> {
        let (address, mut value) = (self.whole::<T>(pe, name)?, T::zeroed());
        let waited = self.wait(timeout, |job| {
            let last = value;
            job.read_bytes(address, bytemuck::bytes_of_mut(&mut value))?;
            Ok(if condition(value) {
                Look::Ready
            } else if bytemuck::bytes_of(&value) != bytemuck::bytes_of(&last) {
                Look::Changed
            } else {
                Look::Same
            })
        })?;
        waited.map(|()| value).map_err(|why| why.into_error(format!("`{name}` of PE {pe}")))
    }

    /// A variable's global address and its size.
    fn locate(&mut self, pe: usize, name: &str) -> Result<(u32, u32), Error> {
        self.ensure_pe(pe)?;
        let symbol = loader::variable(self.relay.program(pe), self.mesh(), name)?;
        let (address, size) = (self.relay.program(pe).address_on(pe, symbol.address), symbol.size);
        Ok((self.relay.core(pe).global(address), size))
    }

    fn whole<T>(&mut self, pe: usize, name: &str) -> Result<u32, Error> {
        match self.locate(pe, name)? {
            (address, size) if size as usize == size_of::<T>() => Ok(address),
            (_, size) => Err(wrong_type::<T>(name, size)),
        }
    }

    fn part<T>(&mut self, pe: usize, name: &str, first: usize, values: &[T]) -> Result<u32, Error> {
        let (address, size) = self.locate(pe, name)?;
        if !(size as usize).is_multiple_of(size_of::<T>()) {
            return Err(wrong_type::<[T]>(name, size));
        }
        let (length, end) = (size as usize / size_of::<T>(), first.saturating_add(values.len()));
        if end > length {
            return Err(Error::OutOfBounds { name: name.to_owned(), end, length });
        }
        Ok(address + (first * size_of::<T>()) as u32)
    }
}

fn wrong_type<T: ?Sized>(name: &str, size: u32) -> Error {
    Error::WrongType { name: name.to_owned(), size: size as usize, wanted: type_name::<T>() }
}
