//! Windows and their epochs.

use core::ffi::{c_char, c_int};

use eshmem::__private::panic_heading;
use eshmem::message::raw;

use crate::algorithm::window::life::{self, Part};
use crate::algorithm::window::{active, dynamic, lock, visibility};
use crate::base::argument::{InOut, Out, give_text, required};
use crate::base::error::Error;
use crate::base::memory::{Scratch, settle};
use crate::base::{Address, BOTTOM, PROC_NULL};
use crate::object::comm::{CommHandle, Handler};
use crate::object::group::Group;
use crate::object::handler::{self, raise};
use crate::object::info::Info;
use crate::object::name::Name;
use crate::object::window::{Flavor, Member, WindowHandle};

functions! {
    fn MPI_Win_create(
        base: Address, bytes: isize, unit: c_int, _hints: Info, comm: CommHandle,
        new: Out<WindowHandle>
    ) in comm {
        let (comm, part) = (comm.get()?, Part::new(bytes, unit)?);
        // SAFETY: the program lends the memory until it frees the window.
        new.set(unsafe { life::open(comm, Flavor::Create, base, part, Scratch::NONE)? }.handle())?
    }

    fn MPI_Win_allocate(
        bytes: isize, unit: c_int, _hints: Info, comm: CommHandle, base: Out<Address>,
        new: Out<WindowHandle>
    ) in comm {
        let window = life::allocated(comm.get()?, Flavor::Allocate, Part::new(bytes, unit)?)?;
        base.set(window.base.get())?;
        new.set(window.handle())?
    }

    fn MPI_Win_allocate_shared(
        bytes: isize, unit: c_int, hints: Info, comm: CommHandle, base: Out<Address>,
        new: Out<WindowHandle>
    ) in comm {
        let (comm, part) = (comm.get()?, Part::new(bytes, unit)?);
        let allows_gaps =
            hints != Info::NULL && hints.get(b"alloc_shared_noncontig")? == Some(b"true");
        let window = life::shared(comm, part, allows_gaps)?;
        base.set(window.base.get())?;
        new.set(window.handle())?
    }

    fn MPI_Win_create_dynamic(_hints: Info, comm: CommHandle, new: Out<WindowHandle>) in comm {
        dynamic::ANY_DYNAMIC.set(true);
        new.set(life::allocated(comm.get()?, Flavor::Dynamic, Part::new(0, 1)?)?.handle())?
    }

    fn MPI_Win_attach(window: WindowHandle, base: Address, bytes: isize) in window {
        // SAFETY: the program lends the memory until it detaches it.
        unsafe { dynamic::attach(window.get()?, base, Part::new(bytes, 1)?.bytes)? }
    }

    fn MPI_Win_detach(window: WindowHandle, base: Address) in window {
        dynamic::detach(window.get()?, base)?
    }

    fn MPI_Win_shared_query(
        window: WindowHandle, rank: c_int, bytes: Out<usize>, unit: Out<usize>, base: Out<Address>
    ) in window {
        let window = window.get()?;
        let member = match rank {
            PROC_NULL => window.members().iter().find(|member| member.bytes != 0),
            rank => Some(window.members().get(rank as usize).ok_or(Error::Rank)?),
        };
        bytes.set(member.map_or(0, |member| member.bytes))?;
        unit.set(member.map_or(1, |member: &Member| member.unit))?;
        base.set(member.map_or(BOTTOM, life::pointer_to))?
    }

    fn MPI_Win_free(variable: InOut<WindowHandle>) {
        let variable = required(variable)?;
        // SAFETY: the program's handle is cleared next.
        if let Err(error) = unsafe { life::close(variable.get().get()?) } {
            return Ok(raise(variable.get().into(), error as c_int, panic_heading!("MPI_Win_free")));
        }
        variable.set(WindowHandle::NULL)
    }

    fn MPI_Win_get_group(window: WindowHandle, group: Out<Group>) in window {
        group.set(Group::of(window.get()?.comm.pes())?)?
    }

    fn MPI_Win_set_name(window: WindowHandle, name: *const c_char) in window {
        let comm = &window.get()?.comm;
        // SAFETY: the program passes a C string. The window had the old name's only copy.
        unsafe { comm.name.replace(Name::new(name)?).free() };
        settle(comm)
    }

    fn MPI_Win_get_name(window: WindowHandle, to: *mut u8, length: Out<c_int>) in window {
        // SAFETY: the program gives room for `MPI_MAX_OBJECT_NAME`, to which names are cut.
        unsafe { give_text(window.get()?.comm.name.get().or(b""), to, length)? }
    }

    // No hint changes what a window does once it is made, so it keeps none.
    fn MPI_Win_set_info(window: WindowHandle, _hints: Info) in window {
        window.get()?
    }

    fn MPI_Win_get_info(window: WindowHandle, hints: Out<Info>) in window {
        window.get()?;
        hints.set(Info::new()?)?
    }

    fn MPI_Win_create_errhandler(function: Handler, new: Out<Handler>) {
        new.set(handler::checked(function)?)?
    }

    fn MPI_Win_set_errhandler(window: WindowHandle, new: Handler) in window {
        handler::set(&window.get()?.comm, new)?
    }

    fn MPI_Win_get_errhandler(window: WindowHandle, handler: Out<Handler>) in window {
        handler.set(window.get()?.comm.handler.get())?
    }

    fn MPI_Win_call_errhandler(window: WindowHandle, code: c_int) in window {
        raise(window.get()?.comm.handle(), code, panic_heading!("MPI_Win_call_errhandler"))
    }
}

functions! {
    fn MPI_Win_fence(assertions: c_int, window: WindowHandle) in window {
        active::fence(window.get()?, assertions)?
    }

    fn MPI_Win_post(origins: Group, _assertions: c_int, window: WindowHandle) in window {
        active::post(window.get()?, origins)?
    }

    fn MPI_Win_start(targets: Group, _assertions: c_int, window: WindowHandle) in window {
        active::start(window.get()?, targets)?
    }

    fn MPI_Win_complete(window: WindowHandle) in window {
        active::complete(window.get()?)?
    }

    fn MPI_Win_wait(window: WindowHandle) in window {
        active::finish_exposure(window.get()?, true)?
    }

    fn MPI_Win_test(window: WindowHandle, flag: Out<c_int>) in window {
        flag.set(active::finish_exposure(window.get()?, false)?.into())?
    }

    fn MPI_Win_lock(kind: c_int, rank: c_int, assertions: c_int, window: WindowHandle) in window {
        lock::lock(window.get()?, kind, rank, assertions)?
    }

    fn MPI_Win_unlock(rank: c_int, window: WindowHandle) in window {
        lock::unlock(window.get()?, rank)?
    }

    fn MPI_Win_lock_all(assertions: c_int, window: WindowHandle) in window {
        lock::lock_all(window.get()?, assertions)?
    }

    fn MPI_Win_unlock_all(window: WindowHandle) in window {
        lock::unlock_all(window.get()?)?
    }

    fn MPI_Win_flush(rank: c_int, window: WindowHandle) in window {
        lock::flush(window.get()?, Some(rank))?
    }

    fn MPI_Win_flush_all(window: WindowHandle) in window {
        lock::flush(window.get()?, None)?
    }

    fn MPI_Win_flush_local(rank: c_int, window: WindowHandle) in window {
        lock::flush_locally(window.get()?, Some(rank))?
    }

    fn MPI_Win_flush_local_all(window: WindowHandle) in window {
        lock::flush_locally(window.get()?, None)?
    }

    fn MPI_Win_sync(window: WindowHandle) in window {
        window.get()?;
        visibility::confirm_all();
        raw::progress_if_any()
    }
}
