//! How the runtime tells the host what its code and its statics are for.
//!
//! The runtime marks a function, an `impl` block or a static with `#[role(Wait, Internal)]`, and a
//! whole module with `module_role!(Internal)`. Each mark is a line of text in [`SECTION`] that
//! names a stretch of source, so it adds no instruction and hides nothing from the optimiser.
//! The link stage looks each instruction up in the line tables, through all inlining, and leaves
//! the roles in the source map. The marks themselves go no further.
//!
//! An instruction has the roles of its own function, and those of every function of the runtime
//! between it and the program's call.

use core::ops::{BitOr, RangeInclusive};

/// The unloaded section of the RV32 link that holds the [`Mark`]s, one on each line.
pub const SECTION: &str = ".marks.eshmem";

/// The runtime's crates, each with its folder in the device's source.
pub const CRATES: [(&str, &str); 4] =
    [("eshmem", ""), ("eshmem_c", "c/"), ("eshmem_libc", "libc/"), ("eshmem_mpi", "mpi/")];

/// What the runtime's and the link stage's unmangled symbols start with.
pub const SYMBOL_PREFIX: &str = "__eshmem_";

/// The function that calls the program's `main`. Backtraces end below it.
pub const MAIN_SYMBOL: &str = "__eshmem_main";

macro_rules! roles {
    ($($(#[$doc:meta])* $role:ident = $bit:literal,)*) => {
        /// What a piece of the runtime is for. Built files hold these numbers, so none is reused.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Role { $($(#[$doc])* $role = $bit,)* }

        impl Role {
            /// The role that a mark spells so.
            pub fn from_name(name: &str) -> Option<Self> {
                match name { $(stringify!($role) => Some(Self::$role),)* _ => None }
            }
        }
    };
}

roles! {
    /// It is eshmem's, and not the program's. The link stage gives this role by itself.
    Runtime = 0,
    /// One function that is in every program and never inlined. Its file shows the link stage
    /// where the runtime's source lay.
    Start = 1,
    /// A call that only looks a value up. A trace counts it as the program's own computing.
    Accessor = 2,
    /// It spins until another PE or a DMA engine has done something.
    Wait = 3,
    /// It idles until the wall clock's interrupt, which is no deadlock.
    Sleep = 4,
    /// Its loads and stores are atomic, and a load passes on what the value's writer knew.
    Synchronising = 5,
    /// The library itself sees its transfers through, with no quiet of the program's.
    Internal = 6,
    /// Its transfer is complete only after the next fence or quiet.
    NonBlocking = 7,
    /// It completes all of this PE's transfers.
    Quiet = 8,
    /// It works on a signal, which follows the data that was put before it.
    Signal = 9,
    /// It reads and writes a value under its owner's guard.
    AtomicUpdate = 10,
    /// It takes or frees one of the program's locks.
    Lock = 11,
    /// Every member of a team must make this call.
    Collective = 12,
    /// It writes into a member's buffer only once that member has made the same call.
    Rendezvous = 13,
    /// Its data may arrive before the receiver has made the call.
    Eager = 14,
    /// It reads or writes shared DRAM for the program, and a quiet completes the write.
    Dram = 15,
    /// It fetches one value that the program has asked for, which must have been written.
    FetchesValue = 16,
    /// It hands out a block of the symmetric heap, for which the build leaves room.
    Allocates = 17,
    /// It zeroes a block of the symmetric heap.
    Clears = 18,
    /// It changes a block's size or place.
    Resizes = 19,
    /// The standard gives its new block no value, whatever it writes there.
    LeavesUndefined = 20,
    /// The word that holds the end of the symmetric heap, up to version 1 of the launch block.
    SymmetricHeapEnd = 21,
    /// The word that holds the size of the private heap.
    PrivateHeapSize = 22,
    /// The word that a fence reads, since the mesh itself needs no instruction for one.
    FenceWord = 23,
    /// The first and last doubleword of each of its DMA transfers may hold bytes that it ignores.
    ReadsAround = 32,
    /// It is e-lib's, which has no quiet and reaches any address of another core.
    Elib = 33,
}

/// A set of [`Role`]s, with a bit for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Roles(pub u64);

impl Roles {
    /// Those of the program's own code and data.
    pub const NONE: Self = Self(0);

    /// Whether `role` is among them.
    #[inline(always)]
    pub const fn has(self, role: Role) -> bool {
        self.0 >> role as u32 & 1 != 0
    }
}

impl From<Role> for Roles {
    fn from(role: Role) -> Self {
        Self(1 << role as u32)
    }
}

impl<R: Into<Roles>> BitOr<R> for Roles {
    type Output = Self;

    fn bitor(self, other: R) -> Self {
        Self(self.0 | other.into().0)
    }
}

impl<R: Into<Roles>> FromIterator<R> for Roles {
    fn from_iter<I: IntoIterator<Item = R>>(roles: I) -> Self {
        roles.into_iter().fold(Self::NONE, BitOr::bitor)
    }
}

/// Roles for a stretch of source: `module;file;name;first line;last line;Role,Role`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mark<'a> {
    /// The path of the module, from one of the [`CRATES`].
    pub module: &'a str,
    /// The file, from its crate's folder. One that ends in `/` is a folder, with all that it holds.
    pub file: &'a str,
    /// The function or static, if it is one. Assembly and data have no lines, and go by this name.
    pub name: &'a str,
    /// The lines. With 0 for both, it goes by its name alone.
    pub lines: RangeInclusive<u32>,
    /// What they are for.
    pub roles: Roles,
}

impl<'a> Mark<'a> {
    /// Reads one line of [`SECTION`], unless it is malformed.
    pub fn parse(line: &'a str) -> Option<Self> {
        let mut fields = line.split(';');
        let (module, file, name) = (fields.next()?, fields.next()?, fields.next()?);
        let lines = fields.next()?.parse().ok()?..=fields.next()?.parse().ok()?;
        let roles = fields.next()?.split(',').map(|name| Role::from_name(name.trim()));
        Some(Self { module, file, name, lines, roles: roles.collect::<Option<_>>()? })
    }
}
