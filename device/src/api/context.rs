//! Communication contexts.

use core::ops::Deref;

use super::shmem::{SHMEM, Shmem};
use super::team::Team;
use crate::transport::pe::Pe;

/// A [`Shmem`] that numbers PEs by their ranks in a team. It comes from [`Team::context`].
///
/// A core has one way into the mesh, so all contexts share it: a `quiet` on one completes the
/// others too. A context holds no resource, and is simply dropped.
#[derive(Clone, Copy)]
pub struct Context(Team);

impl Team {
    /// A context of this team (`shmem_team_create_ctx`).
    #[inline]
    pub fn context(self) -> Context {
        Context(self)
    }
}

impl Context {
    /// The team that it was made from (`shmem_ctx_get_team`).
    #[inline]
    pub fn team(self) -> Team {
        self.0
    }

    /// The team's member with this rank.
    ///
    /// # Panics
    /// If there is none.
    #[inline]
    #[track_caller]
    #[role(Accessor)]
    pub fn pe(self, rank: usize) -> Pe {
        self.0.pe(rank)
    }

    /// The team's member with this rank, if there is one.
    #[inline]
    pub fn try_pe(self, rank: usize) -> Option<Pe> {
        (rank < self.0.size()).then(|| self.0.pe(rank))
    }

    /// How many members the team has.
    #[inline]
    #[role(Accessor)]
    pub fn n_pes(self) -> usize {
        self.0.size()
    }

    /// The team's members, by rank.
    #[inline]
    #[role(Accessor)]
    pub fn pes(self) -> impl DoubleEndedIterator<Item = Pe> + ExactSizeIterator + Clone {
        self.0.pes()
    }
}

impl Deref for Context {
    type Target = Shmem;

    #[inline(always)]
    #[role(Accessor)]
    fn deref(&self) -> &Shmem {
        &SHMEM
    }
}
