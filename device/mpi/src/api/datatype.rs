//! Making datatypes, and asking about them.

use core::ffi::{c_char, c_int};

use crate::base::UNDEFINED;
use crate::base::argument::{InOut, Out, array, counted, give_text, required};
use crate::base::error::{Error, Result, ensure};
use crate::object::datatype::blocks::Blocks;
use crate::object::datatype::blocks::Unit::{Bytes, Extents};
use crate::object::datatype::construct::{Contents, Dimension};
use crate::object::datatype::{Combiner, Datatype, LOWER, List, UPPER};
use crate::object::name::Name;
use crate::object::status::Status;

const ORDER_C: c_int = 0;
const ORDER_FORTRAN: c_int = 1;

fn give_range<T: From<i32>>([lower, upper]: [isize; 2], start: Out<T>, length: Out<T>) -> Result {
    start.set(T::from(lower as i32))?;
    length.set(T::from(upper.wrapping_sub(lower) as i32))
}

functions! {
    fn MPI_Type_contiguous(count: c_int, old: Datatype, new: Out<Datatype>) {
        counted(count)?;
        let (integers, types) = (&[&[count][..]], &[old]);
        let contents = Contents::new(Combiner::Contiguous, integers, &[], types);
        new.set(contents.regular(Blocks::one(old, count, 0, Bytes), None)?)?
    }

    fn MPI_Type_vector(
        count: c_int, length: c_int, stride: c_int, old: Datatype, new: Out<Datatype>
    ) {
        let (integers, types) = (&[&[count, length, stride][..]], &[old]);
        let stride = stride as isize;
        let blocks = Blocks { count, stride, ..Blocks::one(old, length, 0, Extents) };
        new.set(Contents::new(Combiner::Vector, integers, &[], types).regular(blocks, None)?)?
    }

    fn MPI_Type_create_hvector(
        count: c_int, length: c_int, stride: isize, old: Datatype, new: Out<Datatype>
    ) {
        let (integers, types) = (&[&[count, length][..]], &[old]);
        let blocks = Blocks { count, stride, ..Blocks::one(old, length, 0, Bytes) };
        let addresses = &[stride];
        let contents = Contents::new(Combiner::Hvector, integers, addresses, types);
        new.set(contents.regular(blocks, None)?)?
    }

    fn MPI_Type_indexed(
        count: c_int, lengths: *const c_int, offsets: *const c_int, old: Datatype,
        new: Out<Datatype>
    ) {
        // SAFETY: the program passes `count` of each, and `irregular` asks only for those.
        unsafe {
            let integers = &[&[count], array(lengths, count)?, array(offsets, count)?];
            let nth = |at| Blocks::one(old, *lengths.add(at), *offsets.add(at) as isize, Extents);
            let types = &[old];
            new.set(Contents::new(Combiner::Indexed, integers, &[], types).irregular(count, &nth)?)?
        }
    }

    fn MPI_Type_create_hindexed(
        count: c_int, lengths: *const c_int, offsets: *const isize, old: Datatype,
        new: Out<Datatype>
    ) {
        // SAFETY: the program passes `count` of each, and `irregular` asks only for those.
        unsafe {
            let (integers, types) = (&[&[count], array(lengths, count)?], &[old]);
            let addresses = array(offsets, count)?;
            let contents = Contents::new(Combiner::Hindexed, integers, addresses, types);
            let nth = |at| Blocks::one(old, *lengths.add(at), *offsets.add(at), Bytes);
            new.set(contents.irregular(count, &nth)?)?
        }
    }

    fn MPI_Type_create_indexed_block(
        count: c_int, length: c_int, offsets: *const c_int, old: Datatype, new: Out<Datatype>
    ) {
        // SAFETY: the program passes `count` offsets, and `irregular` asks only for those.
        unsafe {
            let (integers, types) = (&[&[count, length], array(offsets, count)?], &[old]);
            let contents = Contents::new(Combiner::IndexedBlock, integers, &[], types);
            let nth = |at| Blocks::one(old, length, *offsets.add(at) as isize, Extents);
            new.set(contents.irregular(count, &nth)?)?
        }
    }

    fn MPI_Type_create_hindexed_block(
        count: c_int, length: c_int, offsets: *const isize, old: Datatype, new: Out<Datatype>
    ) {
        // SAFETY: the program passes `count` offsets, and `irregular` asks only for those.
        unsafe {
            let (integers, types) = (&[&[count, length][..]], &[old]);
            let addresses = array(offsets, count)?;
            let contents = Contents::new(Combiner::HindexedBlock, integers, addresses, types);
            let nth = |at| Blocks::one(old, length, *offsets.add(at), Bytes);
            new.set(contents.irregular(count, &nth)?)?
        }
    }

    fn MPI_Type_create_struct(
        count: c_int, lengths: *const c_int, offsets: *const isize, olds: *const Datatype,
        new: Out<Datatype>
    ) {
        // SAFETY: the program passes `count` of each, and `irregular` asks only for those.
        unsafe {
            let integers = &[&[count], array(lengths, count)?];
            let (addresses, types) = (array(offsets, count)?, array(olds, count)?);
            let contents = Contents::new(Combiner::Struct, integers, addresses, types);
            let nth = |at| Blocks::one(*olds.add(at), *lengths.add(at), *offsets.add(at), Bytes);
            new.set(contents.irregular(count, &nth)?)?
        }
    }

    fn MPI_Type_create_resized(old: Datatype, lower: isize, extent: isize, new: Out<Datatype>) {
        let (addresses, types) = (&[lower, extent], &[old]);
        let contents = Contents::new(Combiner::Resized, &[], addresses, types);
        new.set(contents.regular(Blocks::one(old, 1, 0, Bytes), Some((lower, extent)))?)?
    }

    fn MPI_Type_dup(old: Datatype, new: Out<Datatype>) {
        let copy = old.duplicate()?;
        old.owner()?.copy_to(copy.owner()?)?;
        new.set(copy)?
    }

    fn MPI_Type_create_subarray(
        count: c_int, sizes: *const c_int, lengths: *const c_int, starts: *const c_int,
        order: c_int, old: Datatype, new: Out<Datatype>
    ) {
        // SAFETY: the program passes `count` of each.
        let integers = unsafe {
            &[
                &[count], array(sizes, count)?, array(lengths, count)?, array(starts, count)?,
                &[order],
            ]
        };
        let dimensions = || (0..count as usize).map(|index| {
            let at = if order == ORDER_C { count as usize - 1 - index } else { index };
            // SAFETY: `at` is below `count`.
            let [size, length, start] = [sizes, lengths, starts].map(|all| unsafe { *all.add(at) });
            Dimension { size, length, start }
        });
        let fits = |Dimension { size, length, start }| {
            size > 0 && length >= 0 && start >= 0 && start <= size - length
        };
        ensure(count > 0 && matches!(order, ORDER_C | ORDER_FORTRAN), Error::Order)?;
        ensure(dimensions().all(fits), Error::Subarray)?;
        let types = &[old];
        let contents = Contents::new(Combiner::Subarray, integers, &[], types);
        new.set(contents.subarray(old, dimensions())?)?
    }

    fn MPI_Type_commit(variable: InOut<Datatype>) {
        required(variable)?.get().commit()?
    }

    fn MPI_Type_free(variable: InOut<Datatype>) {
        let variable = required(variable)?;
        ensure(variable.get().is_derived(), Error::PredefinedType)?;
        variable.get().owner()?.delete_all()?;
        // SAFETY: the program's handle was a counted reference, and is cleared.
        unsafe { variable.replace(Datatype::NULL).release() }
    }
}

functions! {
    fn MPI_Type_size(datatype: Datatype, size: Out<c_int>) {
        size.set(c_int::try_from(datatype.properties()?.size).unwrap_or(UNDEFINED))?
    }

    fn MPI_Type_size_x(datatype: Datatype, size: Out<i64>) {
        size.set(c_int::try_from(datatype.properties()?.size).unwrap_or(UNDEFINED).into())?
    }

    fn MPI_Type_get_extent(datatype: Datatype, lower: Out<i32>, extent: Out<i32>) {
        give_range(datatype.measured()?.bounds, lower, extent)?
    }

    fn MPI_Type_get_extent_x(datatype: Datatype, lower: Out<i64>, extent: Out<i64>) {
        give_range(datatype.measured()?.bounds, lower, extent)?
    }

    fn MPI_Type_get_true_extent(datatype: Datatype, lower: Out<i32>, extent: Out<i32>) {
        give_range(datatype.measured()?.true_bounds, lower, extent)?
    }

    fn MPI_Type_get_true_extent_x(datatype: Datatype, lower: Out<i64>, extent: Out<i64>) {
        give_range(datatype.measured()?.true_bounds, lower, extent)?
    }

    fn MPI_Type_extent(datatype: Datatype, extent: Out<isize>) {
        extent.set(datatype.measured()?.extent())?
    }

    fn MPI_Type_lb(datatype: Datatype, lower: Out<isize>) {
        lower.set(datatype.measured()?.bounds[LOWER])?
    }

    fn MPI_Type_ub(datatype: Datatype, upper: Out<isize>) {
        upper.set(datatype.measured()?.bounds[UPPER])?
    }

    fn MPI_Type_get_envelope(
        datatype: Datatype, integers: Out<c_int>, addresses: Out<c_int>, types: Out<c_int>,
        combiner: Out<c_int>
    ) {
        datatype.properties()?;
        let (constructor, lengths) = datatype.envelope();
        for (place, length) in [integers, addresses, types].into_iter().zip(lengths) {
            place.set(length as c_int)?;
        }
        combiner.set(constructor as c_int)?
    }

    fn MPI_Type_get_contents(
        datatype: Datatype, most_integers: c_int, most_addresses: c_int, most_types: c_int,
        integers: Out<usize>, addresses: Out<usize>, types: Out<usize>
    ) {
        ensure(datatype.is_derived(), Error::PredefinedType)?;
        for (list, to, most) in [
            (List::Integers, integers, most_integers),
            (List::Addresses, addresses, most_addresses),
            (List::Types, types, most_types),
        ] {
            let arguments = datatype.arguments(list);
            ensure(arguments.len() <= counted(most)?, Error::ShortArray)?;
            for (index, &value) in arguments.iter().enumerate() {
                // SAFETY: the program gives room for `most`, and `index` is below that.
                unsafe { to.set_nth(index, value)? };
            }
        }
        datatype.old_types().for_each(Datatype::retain)
    }

    fn MPI_Type_set_name(datatype: Datatype, name: *const c_char) {
        datatype.properties()?;
        // SAFETY: the program passes a C string, and has only copies of the old name.
        unsafe { datatype.rename(Name::new(name)?)? }
    }

    fn MPI_Type_get_name(datatype: Datatype, to: *mut u8, length: Out<c_int>) {
        datatype.properties()?;
        // SAFETY: the program gives room for `MPI_MAX_OBJECT_NAME`, to which names are cut.
        unsafe { give_text(datatype.name(), to, length)? }
    }

    fn MPI_Get_count(status: Option<&Status>, datatype: Datatype, count: Out<c_int>) {
        let size =
            if datatype.is_basic() { datatype.basic_size() } else { datatype.properties()?.size };
        let bytes = required(status)?.bytes;
        let items = bytes.checked_div(size).unwrap_or(0);
        count.set(if items * size == bytes || size == 0 { items as c_int } else { UNDEFINED })?
    }

    fn MPI_Get_elements(status: Option<&Status>, datatype: Datatype, count: Out<c_int>) {
        count.set(datatype.elements_in(required(status)?.bytes)?)?
    }

    fn MPI_Get_elements_x(status: Option<&Status>, datatype: Datatype, count: Out<i64>) {
        count.set(datatype.elements_in(required(status)?.bytes)?.into())?
    }
}
