//! The roles of a program that the first release built.
//!
//! Its source map has none, so they are told from the names that its runtime had. Those files no
//! longer change, and neither does this one. No other host code knows the runtime by name.

use eshmem_contract::memory::BANK_SIZE;
use eshmem_contract::role::{Role, Roles};
use eshmem_source_map::{Location, SourceMap};

use super::Symbol;

const FOLDERS: [&str; 4] = ["src/", "c/", "libc/", "mpi/"];
const SYMBOL_STARTS: [&str; 5] =
    ["eshmem::", "eshmem_c::", "eshmem_libc::", "eshmem_mpi::", "__eshmem_"];

/// Roles by a part of the file's path.
const BY_FILE: [(Role, &[&str]); 9] = [
    (Role::Internal, &["/collective", "/reduce.rs", "/team.rs", "/heap", "/message/", "/mpi/"]),
    (Role::Synchronising, &["/atomic", "/lock.rs", "/wait.rs"]),
    (Role::AtomicUpdate, &["/atomic_guard.rs"]),
    (Role::Lock, &["/lock.rs"]),
    (Role::Collective, &["/collective"]),
    (Role::Rendezvous, &["/src/collective/"]),
    (Role::Eager, &["/src/collective/eager.rs"]),
    (Role::Dram, &["/dram.rs"]),
    (Role::Accessor, &["/pe.rs"]),
];

/// Roles by the start of the function's name.
const BY_NAME: [(Role, &[&str]); 7] = [
    (Role::Wait, &["poll", "wait", "await", "contend", "next_idle", "watch", "queue_up"]),
    (Role::Synchronising, &["poll"]),
    (Role::Internal, &["confirm", "finish"]),
    (Role::Quiet, &["quiet", "pe_quiet", "barrier", "unlock"]),
    (Role::Resizes, &["resize"]),
    (Role::LeavesUndefined, &["shmem_malloc", "shmem_align", "shmalloc", "shmemalign"]),
    (Role::Sleep, &["sleep_nanoseconds"]),
];

const ACCESSORS: &str =
    "my_pe n_pes pe pes world rank size load store deref deref_mut fma shmem_my_pe shmem_n_pes";

pub(super) fn assign_roles(map: &mut SourceMap, symbols: &[Symbol]) {
    let starts = map.functions.iter().filter(|it| it.name.starts_with("eshmem::start::"));
    let root = starts
        .flat_map(|it| (it.address..it.address.saturating_add(it.size.min(BANK_SIZE))).step_by(2))
        .find_map(|pc| map.locations(pc).last()?.file.strip_suffix("src/start.rs"))
        .map(str::to_owned);
    let symbols = symbols.iter().filter(|symbol| symbol.size > 0);
    map.assign_roles(
        |file| {
            let file = file.strip_prefix(root.as_deref()?)?.trim_start_matches("./");
            FOLDERS.iter().any(|folder| file.starts_with(folder)).then_some(file)
        },
        |location| match location.file {
            "" => of_symbol(location.function),
            _ if location.roles.has(Role::Runtime) => of_line(location),
            _ => Roles::NONE,
        },
        symbols.map(|symbol| (symbol.address, of_symbol(&symbol.name))),
    );
}

fn of_line(location: Location) -> Roles {
    let (file, name) = (format!("/{}", location.file), location.short_name());
    let is_in = |end| file.ends_with(end);
    let is_signal = is_in("/signal.rs") && !name.starts_with("put");
    let is_c_name = name.starts_with("shmem") || name.starts_with("pshmem");
    let is_session = is_in("/session.rs") && ["put", "get", "put_signal"].contains(&name);
    let by_file = BY_FILE.map(|(role, parts)| (role, parts.iter().any(|it| file.contains(it))));
    let by_name =
        BY_NAME.map(|(role, starts)| (role, starts.iter().any(|it| name.starts_with(it))));
    let by_both = [
        (Role::Accessor, !is_in("/dram.rs") && ACCESSORS.split(' ').any(|it| it == name)),
        (Role::Signal, is_signal),
        (Role::Synchronising, is_signal || is_c_name && name.contains("_fetch")),
        (Role::NonBlocking, is_session || name.ends_with("_nbi")),
        (Role::FetchesValue, name.ends_with("_g") || name == "load" && is_in("/dram.rs")),
        (Role::Clears, name.starts_with("clear") && file.contains("/heap")),
    ];
    let all = by_file.into_iter().chain(by_name).chain(by_both);
    all.filter_map(|(role, applies)| applies.then_some(role)).collect()
}

fn of_symbol(name: &str) -> Roles {
    if !SYMBOL_STARTS.iter().any(|start| name.trim_start_matches('<').starts_with(start)) {
        return Roles::NONE;
    }
    let role = match name.trim_end_matches(".0") {
        "eshmem::heap::symmetric::TOP" => Role::SymmetricHeapEnd,
        "eshmem::heap::private::DEPTH" => Role::PrivateHeapSize,
        "eshmem::collective::barrier::meet_all" => Role::Wait,
        name if name.ends_with("::FENCE_MARK") => Role::FenceWord,
        _ => Role::Runtime,
    };
    Roles::from(role) | Role::Runtime
}
