//! What can go wrong, and the class of each.

use core::ffi::c_int;

use eshmem::__private::explain_by_number;

pub type Result<T = ()> = core::result::Result<T, Error>;

/// `MPI_ERR_LASTCODE`.
pub const LAST_CODE: c_int = 63;
/// `MPI_MAX_ERROR_STRING`, which counts the 0 at the end.
const TEXT_BYTES: usize = 128;

macro_rules! errors {
    (
        classes { $($class:ident = $code:literal, $class_text:tt;)* }
        causes { $($cause:ident = $number:literal in $its_class:ident, $cause_text:tt;)* }
    ) => {
        /// A class, by its code; or, above [`LAST_CODE`], one cause of a class. The program gets
        /// only the class, and the cause picks the text.
        #[derive(Clone, Copy, PartialEq, Eq)]
        #[repr(i32)]
        pub enum Error {
            $($class = $code,)*
            $($cause = $number,)*
        }

        const COUNT: usize = LAST_CODE as usize + 1 + [$($number),*].len();

        /// The class of the error with this number.
        pub fn class_of(number: c_int) -> c_int {
            const CLASSES: &[u8] = &[$(Error::$its_class as u8),*];
            let cause = (number as usize).wrapping_sub(LAST_CODE as usize + 1);
            CLASSES.get(cause).map_or(number, |&class| class.into())
        }

        /// They are too long for SRAM.
        #[unsafe(link_section = ".eshmem.dram.mpi_errors")]
        static TEXTS: [Text; COUNT] = {
            let mut texts = [Text::new("an error of a class that this library does not raise"); _];
            texts[0] = Text::new("MPI_SUCCESS: no error");
            $(texts[$code] = Text::new($class_text);)*
            $(texts[$number] = Text::new($cause_text);)*
            texts
        };

        /// Has the host print the text, which is therefore not even loaded.
        #[inline(always)]
        pub fn print_text(number: c_int) {
            explain_by_number!(
                number as usize, "an error that the program raised"
                $($code $class_text)* $($number $cause_text)*
            )
        }
    };
}

errors! {
    classes {
        Buffer = 1, "MPI_ERR_BUFFER: the buffer is null, and its count is not 0";
        Count = 2, "MPI_ERR_COUNT: a count is negative, or more than memory holds";
        Type = 3, "MPI_ERR_TYPE: the datatype is MPI_DATATYPE_NULL";
        Tag = 4, "MPI_ERR_TAG: the tag is negative; only a receive or a probe takes MPI_ANY_TAG";
        Comm = 5, "MPI_ERR_COMM: the communicator is MPI_COMM_NULL";
        Rank = 6, "MPI_ERR_RANK: there is no such rank; the ranks are 0 to the size less one";
        Root = 7, "MPI_ERR_ROOT: the root is not a rank of the communicator";
        Group = 8, "MPI_ERR_GROUP: the group is MPI_GROUP_NULL";
        Operator = 9, "MPI_ERR_OP: the operator is null or does not apply to the datatype";
        Topology = 10, "MPI_ERR_TOPOLOGY: the communicator is not Cartesian, or is too small for the grid";
        Dimensions = 11, "MPI_ERR_DIMS: these dimensions are not possible";
        Argument = 12, "MPI_ERR_ARG: an argument is null or out of range";
        Truncate = 14, "MPI_ERR_TRUNCATE: the data is longer than the buffer that receives it";
        Other = 15, "MPI_ERR_OTHER: call MPI_Init once, before all else, and MPI_Finalize last";
        InStatus = 17, "MPI_ERR_IN_STATUS: a message is longer than its buffer; its status says which";
        Request = 19, "MPI_ERR_REQUEST: the request is MPI_REQUEST_NULL";
        Info = 28, "MPI_ERR_INFO: the info object is MPI_INFO_NULL, or is MPI_INFO_ENV and cannot be freed";
        InfoKey = 29, "MPI_ERR_INFO_KEY: the key is null, empty or longer than MPI_MAX_INFO_KEY";
        InfoValue = 30, "MPI_ERR_INFO_VALUE: the value is null or longer than MPI_MAX_INFO_VAL";
        NoSuchKey = 31, "MPI_ERR_INFO_NOKEY: the info object does not have this key";
        NoMemory = 34, "MPI_ERR_NO_MEM: there is no memory left; free some requests or datatypes";
        Window = 45, "MPI_ERR_WIN: the window is MPI_WIN_NULL";
        LockType = 47, "MPI_ERR_LOCKTYPE: the lock type is neither MPI_LOCK_SHARED nor MPI_LOCK_EXCLUSIVE";
        Keyval = 48, "MPI_ERR_KEYVAL: the keyval is invalid, predefined, or for another kind of object";
        Epoch = 50, "MPI_ERR_RMA_SYNC: the access is outside an epoch; first call MPI_Win_fence, or start or lock the target";
        Size = 51, "MPI_ERR_SIZE: the size is negative";
        Displacement = 52, "MPI_ERR_DISP: the displacement unit is not positive";
        Range = 55, "MPI_ERR_RMA_RANGE: the target's displacement, count and datatype reach outside its window";
        Attach = 56, "MPI_ERR_RMA_ATTACH: no attached memory starts at this base";
        Flavor = 58, "MPI_ERR_RMA_FLAVOR: only a window of MPI_Win_create_dynamic has attached memory";
    }
    causes {
        Aliased = 64 in Buffer, "MPI_ERR_BUFFER: the send and receive buffers are the same; pass MPI_IN_PLACE as the send buffer";
        InPlace = 65 in Buffer, "MPI_ERR_BUFFER: this buffer cannot be MPI_IN_PLACE, or not on this rank";
        NoRoomAttached = 66 in Buffer, "MPI_ERR_BUFFER: the message does not fit what is left of the buffer of MPI_Buffer_attach";
        AlreadyAttached = 67 in Buffer, "MPI_ERR_BUFFER: a buffer is attached already; call MPI_Buffer_detach first";
        Uncommitted = 68 in Type, "MPI_ERR_TYPE: the datatype is not committed; call MPI_Type_commit first";
        Oversized = 69 in Type, "MPI_ERR_TYPE: the datatype spans more than 2 GiB";
        PredefinedType = 70 in Type, "MPI_ERR_TYPE: the datatype is predefined or null, and this call needs a derived one";
        PredefinedComm = 71 in Comm, "MPI_ERR_COMM: the communicator is predefined, and cannot be freed";
        Destination = 72 in Rank, "MPI_ERR_RANK: there is no such rank as the destination; the ranks are 0 to the size less one";
        Source = 73 in Rank, "MPI_ERR_RANK: there is no such rank as the source; the ranks are 0 to the size less one";
        Target = 74 in Rank, "MPI_ERR_RANK: there is no such rank as the target; the ranks are 0 to the size less one";
        ListedRank = 75 in Rank, "MPI_ERR_RANK: the list of ranks has one twice, or one that is not in the group";
        Outsider = 76 in Group, "MPI_ERR_GROUP: the group has a member that the communicator or window does not";
        PredefinedOperator = 77 in Operator, "MPI_ERR_OP: the operator is predefined or null, and cannot be freed";
        NullResult = 78 in Argument, "MPI_ERR_ARG: the pointer for a result is null";
        NullArgument = 79 in Argument, "MPI_ERR_ARG: the pointer to a handle, status or function is null";
        NullArray = 80 in Argument, "MPI_ERR_ARG: an array is null, and its count is not 0";
        Color = 81 in Argument, "MPI_ERR_ARG: the color is negative, and is not MPI_UNDEFINED";
        Step = 82 in Argument, "MPI_ERR_ARG: the stride of a range is 0";
        BlockLength = 83 in Argument, "MPI_ERR_ARG: a block length is negative";
        Order = 84 in Argument, "MPI_ERR_ARG: there are no dimensions, or the order is neither MPI_ORDER_C nor MPI_ORDER_FORTRAN";
        Subarray = 85 in Argument, "MPI_ERR_ARG: the subsizes and starts reach outside the array's sizes";
        ShortArray = 86 in Argument, "MPI_ERR_ARG: the maximum given for an array is less than the result needs";
        Coordinate = 87 in Argument, "MPI_ERR_ARG: a coordinate is outside a dimension that is not periodic";
        Position = 88 in Argument, "MPI_ERR_ARG: the position is negative";
        NullHandler = 89 in Argument, "MPI_ERR_ARG: the error handler is null";
        NotStartable = 90 in Request, "MPI_ERR_REQUEST: the request is not persistent, or is active already";
        NullMessage = 91 in Request, "MPI_ERR_REQUEST: the message is MPI_MESSAGE_NULL";
        Callback = 92 in Other, "MPI_ERR_OTHER: an attribute's copy or delete function has failed";
        NotLocked = 93 in Epoch, "MPI_ERR_RMA_SYNC: the target is not locked, or not by the call that this one ends";
        EpochOpen = 94 in Epoch, "MPI_ERR_RMA_SYNC: an epoch is still open; first unlock, complete or wait";
        NotStarted = 95 in Epoch, "MPI_ERR_RMA_SYNC: there is no MPI_Win_start or MPI_Win_post for this call to end";
        Unattached = 96 in Range, "MPI_ERR_RMA_RANGE: the target's address is outside the memory attached to its window";
        UnequalTypes = 97 in Type, "MPI_ERR_TYPE: the origin's and the target's datatypes are not made of one and the same predefined type";
        UserOperator = 98 in Operator, "MPI_ERR_OP: an accumulate needs a predefined operator that applies to the datatype";
        Mismatch = 99 in Truncate, "MPI_ERR_TRUNCATE: another rank has called a different collective, or passed a different count";
    }
}

#[derive(Clone, Copy)]
struct Text {
    length: u8,
    bytes: [u8; TEXT_BYTES - 1],
}

impl Text {
    const fn new(text: &str) -> Self {
        let mut bytes = [0; _];
        bytes.split_at_mut(text.len()).0.copy_from_slice(text.as_bytes());
        Self { length: text.len() as u8, bytes }
    }
}

/// The text of the error with this number.
pub fn text(number: c_int) -> &'static [u8] {
    let text = TEXTS.get(number as usize).unwrap_or(&TEXTS[LAST_CODE as usize]);
    text.bytes.get(..text.length.into()).unwrap_or_default()
}

#[inline(always)]
pub fn ensure(condition: bool, error: Error) -> Result {
    if condition { Ok(()) } else { Err(error) }
}
