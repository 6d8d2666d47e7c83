//! Communicators.

use core::ffi::{c_char, c_int};

use crate::algorithm::context::{create, duplicate_later, split};
use crate::algorithm::operation::Operation;
use crate::base::UNDEFINED;
use crate::base::argument::{InOut, Out, give_text, required};
use crate::base::error::{Error, Result, ensure};
use crate::object::comm::{Comm, CommHandle};
use crate::object::datatype::Datatype;
use crate::object::group::{self, Group};
use crate::object::name::Name;

#[inline(always)]
fn create_from_group(comm: CommHandle, group: Group) -> Result<CommHandle> {
    let (old, pes) = (comm.get()?, group.pes()?);
    ensure(pes.iter().all(|&pe| old.pes().any(|member| member == pe)), Error::Outsider)?;
    // SAFETY: each PE is a member of `old`.
    unsafe { create(old, pes.iter().copied()) }
}

#[inline(always)]
fn duplicate(comm: CommHandle) -> Result<CommHandle> {
    let old = comm.get()?;
    // SAFETY: each PE is a member of `old`.
    inherit(comm, unsafe { create(old, old.pes())? })
}

/// Gives `copy` the grid and the attributes of `comm`.
#[inline(always)]
fn inherit(comm: CommHandle, copy: CommHandle) -> Result<CommHandle> {
    copy.get()?.grid.set(comm.get()?.grid.get().keep(|_| true)?);
    comm.owner()?.copy_to(copy.owner()?)?;
    Ok(copy)
}

functions! {
    fn MPI_Comm_rank(comm: CommHandle, rank: Out<c_int>) in comm {
        rank.set(comm.members()?.rank() as c_int)?
    }

    fn MPI_Comm_size(comm: CommHandle, size: Out<c_int>) in comm {
        size.set(comm.members()?.size() as c_int)?
    }

    fn MPI_Comm_group(comm: CommHandle, group: Out<Group>) in comm {
        group.set(Group::of(comm.get()?.pes())?)?
    }

    fn MPI_Comm_test_inter(comm: CommHandle, flag: Out<c_int>) in comm {
        comm.get()?;
        flag.set(0)?
    }

    fn MPI_Comm_dup(comm: CommHandle, new: Out<CommHandle>) in comm {
        new.set(duplicate(comm)?)?
    }

    fn MPI_Comm_dup_with_info(comm: CommHandle, _hints: usize, new: Out<CommHandle>) in comm {
        new.set(duplicate(comm)?)?
    }

    fn MPI_Comm_idup(
        comm: CommHandle, new: Out<CommHandle>, request: Out<Option<Operation>>
    ) in comm {
        let old = comm.get()?;
        let (copy, schedule) = duplicate_later(old)?;
        new.set(inherit(comm, copy)?)?;
        // SAFETY: its buffer lies in the copy, which the program may not free until it has waited.
        unsafe { Operation::start_schedule(old, Datatype::NULL, schedule, request)? }
    }

    fn MPI_Comm_split(comm: CommHandle, color: c_int, key: c_int, new: Out<CommHandle>) in comm {
        new.set(split(comm.get()?, color, key)?)?
    }

    // Every PE can reach every other's memory.
    fn MPI_Comm_split_type(
        comm: CommHandle, kind: c_int, key: c_int, _info: usize, new: Out<CommHandle>
    ) in comm {
        let color = if kind == UNDEFINED { UNDEFINED } else { 0 };
        new.set(split(comm.get()?, color, key)?)?
    }

    fn MPI_Comm_create(comm: CommHandle, group: Group, new: Out<CommHandle>) in comm {
        new.set(create_from_group(comm, group)?)?
    }

    fn MPI_Comm_create_group(
        comm: CommHandle, group: Group, _tag: c_int, new: Out<CommHandle>
    ) in comm {
        new.set(create_from_group(comm, group)?)?
    }

    fn MPI_Comm_free(variable: InOut<CommHandle>) {
        let variable = required(variable)?;
        let comm = variable.get().get()?;
        ensure(!comm.handle().is_predefined(), Error::PredefinedComm)?;
        comm.handle().owner()?.delete_all()?;
        variable.set(CommHandle::NULL);
        // SAFETY: the program's handle was a counted reference, and has just been cleared.
        unsafe { Comm::release(comm) }
    }

    fn MPI_Comm_compare(comm: CommHandle, other: CommHandle, result: Out<c_int>) in comm {
        let likeness = group::compare(comm.get()?.pes(), other.get()?.pes());
        result.set(if comm == other { group::IDENTICAL } else { likeness.max(group::CONGRUENT) })?
    }

    fn MPI_Comm_set_name(comm: CommHandle, name: *const c_char) in comm {
        let comm = comm.get()?;
        // SAFETY: the program passes a C string. The communicator had the old name's only copy.
        unsafe { comm.name.replace(Name::new(name)?).free() }
    }

    fn MPI_Comm_get_name(comm: CommHandle, to: *mut u8, length: Out<c_int>) in comm {
        let default = match comm.is_predefined() {
            true if comm == CommHandle::world() => "MPI_COMM_WORLD",
            true => "MPI_COMM_SELF",
            false => "",
        };
        let name = comm.get()?.name.get().or(default.as_bytes());
        // SAFETY: the program gives room for `MPI_MAX_OBJECT_NAME`, to which names are cut.
        unsafe { give_text(name, to, length)? }
    }
}
