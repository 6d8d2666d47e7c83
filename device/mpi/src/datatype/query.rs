//! What a type is, and how much of it a message held.

use core::ffi::{c_char, c_int};

use eshmem::__private::PerCore;

use super::{Combiner, Datatype, Facts, Record};
use crate::completion::Status;
use crate::error::{Error, Result, ensure};
use crate::{Name, UNDEFINED, allocate, counted, give, give_text, variable};

/// By the number in a basic type's handle, from 1.
const BASIC_NAMES: &str = "MPI_CHAR MPI_SIGNED_CHAR MPI_UNSIGNED_CHAR MPI_BYTE MPI_WCHAR MPI_SHORT \
    MPI_UNSIGNED_SHORT MPI_INT MPI_UNSIGNED MPI_LONG MPI_UNSIGNED_LONG MPI_LONG_LONG_INT \
    MPI_UNSIGNED_LONG_LONG MPI_FLOAT MPI_DOUBLE MPI_LONG_DOUBLE MPI_PACKED MPI_INT8_T MPI_INT16_T \
    MPI_INT32_T MPI_INT64_T MPI_UINT8_T MPI_UINT16_T MPI_UINT32_T MPI_UINT64_T MPI_C_BOOL \
    MPI_C_COMPLEX MPI_C_DOUBLE_COMPLEX MPI_C_LONG_DOUBLE_COMPLEX MPI_AINT MPI_OFFSET MPI_COUNT \
    MPI_LB MPI_UB";
const PAIR_NAMES: &str =
    "MPI_FLOAT_INT MPI_DOUBLE_INT MPI_LONG_INT MPI_2INT MPI_SHORT_INT MPI_LONG_DOUBLE_INT";

/// A predefined type that the program has named, and the one before it.
struct Renamed(Datatype, Name, *mut Renamed);

static RENAMED: PerCore<*mut Renamed> = PerCore::new(core::ptr::null_mut());

impl Datatype {
    /// Where the program's name for it is kept, if anywhere.
    unsafe fn name<'a>(self) -> Option<&'a mut Name> {
        if let Some(record) = self.derived() {
            return Some(&mut (*record).name);
        }
        let mut renamed = RENAMED.get().as_mut()?;
        while renamed.0 != self {
            renamed = renamed.2.as_mut()?;
        }
        Some(&mut renamed.1)
    }

    /// Its facts, if its bounds mean anything.
    unsafe fn measured(self) -> Result<Facts> {
        let facts = self.facts()?;
        ensure(!facts.is_oversized, Error::Type).and(Ok(facts))
    }

    /// How many basic elements `bytes` of these items hold, unless they end inside one.
    unsafe fn elements_in(mut self, mut bytes: usize) -> Result<c_int> {
        let mut elements = 0;
        loop {
            let facts = self.measured()?;
            let Some(items) = bytes.checked_div(facts.size) else { break };
            (elements, bytes) = (elements + items * facts.elements, bytes - items * facts.size);
            let Some(record) = self.record().filter(|_| bytes != 0) else { break };
            let types = Record::arguments::<Datatype>(record, 2);
            self = types.first().copied().unwrap_or((*record).hidden);
            if (*record).combiner == Combiner::Struct {
                for (&member, &length) in
                    types.iter().zip(Record::arguments::<usize>(record, 0).iter().skip(1))
                {
                    let facts = member.facts()?;
                    self = member;
                    if bytes < length * facts.size {
                        break;
                    }
                    (elements, bytes) =
                        (elements + length * facts.elements, bytes - length * facts.size);
                }
            }
        }
        Ok(if bytes == 0 { elements as c_int } else { UNDEFINED })
    }
}

unsafe fn give_range<T: From<i32>>(
    [lower, upper]: [isize; 2],
    start: *mut T,
    length: *mut T,
) -> Result {
    give(start, T::from(lower as i32))?;
    give(length, T::from(upper.wrapping_sub(lower) as i32))
}

functions! {
    fn MPI_Type_size(datatype: Datatype, size: *mut c_int) {
        give(size, c_int::try_from(datatype.facts()?.size).unwrap_or(UNDEFINED))?
    }

    fn MPI_Type_size_x(datatype: Datatype, size: *mut i64) {
        give(size, c_int::try_from(datatype.facts()?.size).unwrap_or(UNDEFINED).into())?
    }

    fn MPI_Type_get_extent(datatype: Datatype, lower: *mut i32, extent: *mut i32) {
        give_range(datatype.measured()?.bounds, lower, extent)?
    }

    fn MPI_Type_get_extent_x(datatype: Datatype, lower: *mut i64, extent: *mut i64) {
        give_range(datatype.measured()?.bounds, lower, extent)?
    }

    fn MPI_Type_get_true_extent(datatype: Datatype, lower: *mut i32, extent: *mut i32) {
        give_range(datatype.measured()?.true_bounds, lower, extent)?
    }

    fn MPI_Type_get_true_extent_x(datatype: Datatype, lower: *mut i64, extent: *mut i64) {
        give_range(datatype.measured()?.true_bounds, lower, extent)?
    }

    fn MPI_Type_extent(datatype: Datatype, extent: *mut isize) {
        give(extent, datatype.measured()?.extent())?
    }

    fn MPI_Type_lb(datatype: Datatype, lower: *mut isize) {
        give(lower, datatype.measured()?.bounds[0])?
    }

    fn MPI_Type_ub(datatype: Datatype, upper: *mut isize) {
        give(upper, datatype.measured()?.bounds[1])?
    }

    fn MPI_Type_get_envelope(datatype: Datatype, integers: *mut c_int, addresses: *mut c_int, types: *mut c_int, combiner: *mut c_int) {
        datatype.facts()?;
        let named = ([0; 3], Combiner::Named);
        let (counts, how) = datatype.record().map_or(named, |record| ((*record).arguments, (*record).combiner));
        for (place, count) in [integers, addresses, types].into_iter().zip(counts) {
            give(place, count as c_int)?;
        }
        give(combiner, how as c_int)?
    }

    fn MPI_Type_get_contents(
        datatype: Datatype, most_integers: c_int, most_addresses: c_int, most_types: c_int,
        integers: *mut usize, addresses: *mut usize, types: *mut usize
    ) {
        let record = datatype.derived().ok_or(Error::Type)?;
        let sorts = [(integers, most_integers), (addresses, most_addresses), (types, most_types)];
        for (sort, (to, most)) in sorts.into_iter().enumerate() {
            let arguments = Record::arguments::<usize>(record, sort);
            ensure(arguments.len() <= counted(most)?, Error::Argument)?;
            arguments.iter().enumerate().try_for_each(|(index, &value)| give(to.add(index), value))?;
        }
        Record::arguments::<Datatype>(record, 2).iter().for_each(|old| old.hold())
    }

    fn MPI_Type_set_name(datatype: Datatype, name: *const c_char) {
        datatype.facts()?;
        if datatype.name().is_none() {
            let renamed = allocate::<Renamed>(size_of::<Renamed>())?;
            renamed.write(Renamed(datatype, Name::NONE, RENAMED.replace(renamed)));
        }
        datatype.name().ok_or(Error::Type)?.set(name)?
    }

    fn MPI_Type_get_name(datatype: Datatype, to: *mut u8, length: *mut c_int) {
        datatype.facts()?;
        let (names, numbered) = datatype.value_of_pair().map_or((BASIC_NAMES, datatype), |value| (PAIR_NAMES, value));
        let mut names = names.as_bytes().split(|&byte| byte == b' ');
        let name = match datatype.name() {
            Some(name) => name.or(b""),
            None => names.nth((numbered.0 >> 12).wrapping_sub(1)).unwrap_or_default(),
        };
        give_text(name, to, length)?
    }

    fn MPI_Get_count(status: *mut Status, datatype: Datatype, count: *mut c_int) {
        let size = if datatype.is_basic() { datatype.basic_size() } else { datatype.facts()?.size };
        let bytes = variable(status)?.bytes;
        let items = bytes.checked_div(size).unwrap_or(0);
        give(count, if items * size == bytes || size == 0 { items as c_int } else { UNDEFINED })?
    }

    fn MPI_Get_elements(status: *mut Status, datatype: Datatype, count: *mut c_int) {
        give(count, datatype.elements_in(variable(status)?.bytes)?)?
    }

    fn MPI_Get_elements_x(status: *mut Status, datatype: Datatype, count: *mut i64) {
        give(count, datatype.elements_in(variable(status)?.bytes)?.into())?
    }
}
