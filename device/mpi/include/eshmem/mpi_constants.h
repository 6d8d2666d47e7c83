/* The types and constants of mpi.h. The numbers agree with the Rust in device/mpi/src. */
#pragma once

typedef struct __eshmem_mpi_comm *MPI_Comm;
typedef struct __eshmem_mpi_group *MPI_Group;
typedef struct __eshmem_mpi_datatype *MPI_Datatype;
typedef struct __eshmem_mpi_request *MPI_Request;
typedef struct __eshmem_mpi_op *MPI_Op;
typedef struct __eshmem_mpi_errhandler *MPI_Errhandler;
typedef struct __eshmem_mpi_info *MPI_Info;
typedef struct __eshmem_mpi_win *MPI_Win;
typedef struct __eshmem_mpi_message *MPI_Message;
typedef long MPI_Aint;
typedef long long MPI_Offset;
typedef long long MPI_Count;
typedef int MPI_Fint;

typedef struct MPI_Status {
  int MPI_SOURCE, MPI_TAG, MPI_ERROR;
  int __bytes, __is_cancelled;
} MPI_Status;

typedef void MPI_User_function(void *in, void *inout, int *count, MPI_Datatype *type);
typedef void MPI_Comm_errhandler_function(MPI_Comm *comm, int *code, ...);
typedef MPI_Comm_errhandler_function MPI_Handler_function, MPI_Comm_errhandler_fn;
typedef void MPI_Win_errhandler_function(MPI_Win *window, int *code, ...);
typedef MPI_Win_errhandler_function MPI_Win_errhandler_fn;
typedef int MPI_Comm_copy_attr_function(MPI_Comm, int, void *, void *, void *, int *);
typedef int MPI_Comm_delete_attr_function(MPI_Comm, int, void *, void *);
typedef int MPI_Type_copy_attr_function(MPI_Datatype, int, void *, void *, void *, int *);
typedef int MPI_Type_delete_attr_function(MPI_Datatype, int, void *, void *);
typedef int MPI_Win_copy_attr_function(MPI_Win, int, void *, void *, void *, int *);
typedef int MPI_Win_delete_attr_function(MPI_Win, int, void *, void *);
typedef MPI_Comm_copy_attr_function MPI_Copy_function;
typedef MPI_Comm_delete_attr_function MPI_Delete_function;

#define MPI_VERSION 3
#define MPI_SUBVERSION 1

#define MPI_UNDEFINED (-32766)
#define MPI_ANY_SOURCE (-1)
#define MPI_ANY_TAG (-1)
#define MPI_PROC_NULL (-2)
#define MPI_BOTTOM ((void *)0)
#define MPI_IN_PLACE ((void *)-1)
#define MPI_STATUS_IGNORE ((MPI_Status *)0)
#define MPI_STATUSES_IGNORE ((MPI_Status *)0)
#define MPI_BSEND_OVERHEAD 0
#define MPI_MAX_PROCESSOR_NAME 32
#define MPI_MAX_LIBRARY_VERSION_STRING 32
#define MPI_MAX_ERROR_STRING 128
#define MPI_MAX_OBJECT_NAME 64
#define MPI_MAX_INFO_KEY 255
#define MPI_MAX_INFO_VAL 1024

#define MPI_COMM_NULL ((MPI_Comm)0)
#define MPI_GROUP_NULL ((MPI_Group)0)
#define MPI_DATATYPE_NULL ((MPI_Datatype)0)
#define MPI_REQUEST_NULL ((MPI_Request)0)
#define MPI_OP_NULL ((MPI_Op)0)
#define MPI_ERRHANDLER_NULL ((MPI_Errhandler)0)
#define MPI_INFO_NULL ((MPI_Info)0)
#define MPI_WIN_NULL ((MPI_Win)0)
#define MPI_MESSAGE_NULL ((MPI_Message)0)
#define MPI_MESSAGE_NO_PROC ((MPI_Message)1)

extern struct __eshmem_mpi_comm __eshmem_mpi_world, __eshmem_mpi_self;
extern struct __eshmem_mpi_group __eshmem_mpi_empty_group;
extern struct __eshmem_mpi_info __eshmem_mpi_info_env;
#define MPI_INFO_ENV (&__eshmem_mpi_info_env)
#define MPI_COMM_WORLD (&__eshmem_mpi_world)
#define MPI_COMM_SELF (&__eshmem_mpi_self)
#define MPI_GROUP_EMPTY (&__eshmem_mpi_empty_group)

/* A basic type's handle holds its number, its kind and the logarithm of its size. */
enum {
  ESHMEM_MPI_OPAQUE,
  ESHMEM_MPI_SIGNED,
  ESHMEM_MPI_UNSIGNED,
  ESHMEM_MPI_FLOAT,
  ESHMEM_MPI_COMPLEX,
  ESHMEM_MPI_LOWER_MARK,
  ESHMEM_MPI_UPPER_MARK
};
#define ESHMEM_MPI_BASIC(number, kind, log_size) \
  ((MPI_Datatype)(number << 12 | ESHMEM_MPI_##kind << 4 | log_size << 1 | 1))
#define MPI_CHAR ESHMEM_MPI_BASIC(1, UNSIGNED, 0)
#define MPI_SIGNED_CHAR ESHMEM_MPI_BASIC(2, SIGNED, 0)
#define MPI_UNSIGNED_CHAR ESHMEM_MPI_BASIC(3, UNSIGNED, 0)
#define MPI_BYTE ESHMEM_MPI_BASIC(4, UNSIGNED, 0)
#define MPI_WCHAR ESHMEM_MPI_BASIC(5, SIGNED, 2)
#define MPI_SHORT ESHMEM_MPI_BASIC(6, SIGNED, 1)
#define MPI_UNSIGNED_SHORT ESHMEM_MPI_BASIC(7, UNSIGNED, 1)
#define MPI_INT ESHMEM_MPI_BASIC(8, SIGNED, 2)
#define MPI_UNSIGNED ESHMEM_MPI_BASIC(9, UNSIGNED, 2)
#define MPI_LONG ESHMEM_MPI_BASIC(10, SIGNED, 2)
#define MPI_UNSIGNED_LONG ESHMEM_MPI_BASIC(11, UNSIGNED, 2)
#define MPI_LONG_LONG_INT ESHMEM_MPI_BASIC(12, SIGNED, 3)
#define MPI_UNSIGNED_LONG_LONG ESHMEM_MPI_BASIC(13, UNSIGNED, 3)
#define MPI_FLOAT ESHMEM_MPI_BASIC(14, FLOAT, 2)
#define MPI_DOUBLE ESHMEM_MPI_BASIC(15, FLOAT, 3)
#define MPI_LONG_DOUBLE ESHMEM_MPI_BASIC(16, FLOAT, 3)
#define MPI_PACKED ESHMEM_MPI_BASIC(17, OPAQUE, 0)
#define MPI_INT8_T ESHMEM_MPI_BASIC(18, SIGNED, 0)
#define MPI_INT16_T ESHMEM_MPI_BASIC(19, SIGNED, 1)
#define MPI_INT32_T ESHMEM_MPI_BASIC(20, SIGNED, 2)
#define MPI_INT64_T ESHMEM_MPI_BASIC(21, SIGNED, 3)
#define MPI_UINT8_T ESHMEM_MPI_BASIC(22, UNSIGNED, 0)
#define MPI_UINT16_T ESHMEM_MPI_BASIC(23, UNSIGNED, 1)
#define MPI_UINT32_T ESHMEM_MPI_BASIC(24, UNSIGNED, 2)
#define MPI_UINT64_T ESHMEM_MPI_BASIC(25, UNSIGNED, 3)
#define MPI_C_BOOL ESHMEM_MPI_BASIC(26, UNSIGNED, 0)
#define MPI_C_COMPLEX ESHMEM_MPI_BASIC(27, COMPLEX, 3)
#define MPI_C_DOUBLE_COMPLEX ESHMEM_MPI_BASIC(28, COMPLEX, 4)
#define MPI_C_LONG_DOUBLE_COMPLEX ESHMEM_MPI_BASIC(29, COMPLEX, 4)
#define MPI_AINT ESHMEM_MPI_BASIC(30, SIGNED, 2)
#define MPI_OFFSET ESHMEM_MPI_BASIC(31, SIGNED, 3)
#define MPI_COUNT ESHMEM_MPI_BASIC(32, SIGNED, 3)
#define MPI_LB ESHMEM_MPI_BASIC(33, LOWER_MARK, 0)
#define MPI_UB ESHMEM_MPI_BASIC(34, UPPER_MARK, 0)
#define MPI_LONG_LONG MPI_LONG_LONG_INT
#define MPI_C_FLOAT_COMPLEX MPI_C_COMPLEX
#define MPI_CXX_BOOL MPI_C_BOOL
#define MPI_CXX_FLOAT_COMPLEX MPI_C_COMPLEX
#define MPI_CXX_DOUBLE_COMPLEX MPI_C_DOUBLE_COMPLEX
#define MPI_CXX_LONG_DOUBLE_COMPLEX MPI_C_LONG_DOUBLE_COMPLEX
/* Fortran's names, which C programs often use by mistake and other libraries accept. */
#define MPI_INTEGER MPI_INT
#define MPI_REAL MPI_FLOAT
#define MPI_DOUBLE_PRECISION MPI_DOUBLE
#define MPI_CHARACTER MPI_CHAR
#define MPI_COMPLEX MPI_C_COMPLEX
#define MPI_DOUBLE_COMPLEX MPI_C_DOUBLE_COMPLEX
#define MPI_LOGICAL MPI_INT
#define MPI_INTEGER1 MPI_INT8_T
#define MPI_INTEGER2 MPI_INT16_T
#define MPI_INTEGER4 MPI_INT32_T
#define MPI_INTEGER8 MPI_INT64_T
#define MPI_REAL4 MPI_FLOAT
#define MPI_REAL8 MPI_DOUBLE
#define MPI_COMPLEX8 MPI_C_COMPLEX
#define MPI_COMPLEX16 MPI_C_DOUBLE_COMPLEX
#define MPI_2INTEGER MPI_2INT
/* The chip has no such types. */
#define MPI_INTEGER16 MPI_DATATYPE_NULL
#define MPI_REAL2 MPI_DATATYPE_NULL
#define MPI_REAL16 MPI_DATATYPE_NULL
#define MPI_COMPLEX4 MPI_DATATYPE_NULL
#define MPI_COMPLEX32 MPI_DATATYPE_NULL
#define MPI_2REAL MPI_DATATYPE_NULL
#define MPI_2DOUBLE_PRECISION MPI_DATATYPE_NULL

extern const struct __eshmem_mpi_datatype __eshmem_mpi_float_int, __eshmem_mpi_double_int,
    __eshmem_mpi_long_int, __eshmem_mpi_2int, __eshmem_mpi_short_int, __eshmem_mpi_long_double_int;
#define MPI_FLOAT_INT ((MPI_Datatype)&__eshmem_mpi_float_int)
#define MPI_DOUBLE_INT ((MPI_Datatype)&__eshmem_mpi_double_int)
#define MPI_LONG_INT ((MPI_Datatype)&__eshmem_mpi_long_int)
#define MPI_2INT ((MPI_Datatype)&__eshmem_mpi_2int)
#define MPI_SHORT_INT ((MPI_Datatype)&__eshmem_mpi_short_int)
#define MPI_LONG_DOUBLE_INT ((MPI_Datatype)&__eshmem_mpi_long_double_int)

#define MPI_MAX ((MPI_Op)1)
#define MPI_MIN ((MPI_Op)2)
#define MPI_SUM ((MPI_Op)3)
#define MPI_PROD ((MPI_Op)4)
#define MPI_LAND ((MPI_Op)5)
#define MPI_BAND ((MPI_Op)6)
#define MPI_LOR ((MPI_Op)7)
#define MPI_BOR ((MPI_Op)8)
#define MPI_LXOR ((MPI_Op)9)
#define MPI_BXOR ((MPI_Op)10)
#define MPI_MINLOC ((MPI_Op)11)
#define MPI_MAXLOC ((MPI_Op)12)
#define MPI_REPLACE ((MPI_Op)13)
#define MPI_NO_OP ((MPI_Op)14)

#define MPI_ERRORS_ARE_FATAL ((MPI_Errhandler)1)
#define MPI_ERRORS_RETURN ((MPI_Errhandler)2)
#define MPI_ERRORS_ABORT ((MPI_Errhandler)3)

#define MPI_SUCCESS 0
#define MPI_ERR_BUFFER 1
#define MPI_ERR_COUNT 2
#define MPI_ERR_TYPE 3
#define MPI_ERR_TAG 4
#define MPI_ERR_COMM 5
#define MPI_ERR_RANK 6
#define MPI_ERR_ROOT 7
#define MPI_ERR_GROUP 8
#define MPI_ERR_OP 9
#define MPI_ERR_TOPOLOGY 10
#define MPI_ERR_DIMS 11
#define MPI_ERR_ARG 12
#define MPI_ERR_UNKNOWN 13
#define MPI_ERR_TRUNCATE 14
#define MPI_ERR_OTHER 15
#define MPI_ERR_INTERN 16
#define MPI_ERR_IN_STATUS 17
#define MPI_ERR_PENDING 18
#define MPI_ERR_REQUEST 19
#define MPI_ERR_ACCESS 20
#define MPI_ERR_AMODE 21
#define MPI_ERR_BAD_FILE 22
#define MPI_ERR_CONVERSION 23
#define MPI_ERR_DUP_DATAREP 24
#define MPI_ERR_FILE_EXISTS 25
#define MPI_ERR_FILE_IN_USE 26
#define MPI_ERR_FILE 27
#define MPI_ERR_INFO 28
#define MPI_ERR_INFO_KEY 29
#define MPI_ERR_INFO_VALUE 30
#define MPI_ERR_INFO_NOKEY 31
#define MPI_ERR_IO 32
#define MPI_ERR_NAME 33
#define MPI_ERR_NO_MEM 34
#define MPI_ERR_NOT_SAME 35
#define MPI_ERR_NO_SPACE 36
#define MPI_ERR_NO_SUCH_FILE 37
#define MPI_ERR_PORT 38
#define MPI_ERR_QUOTA 39
#define MPI_ERR_READ_ONLY 40
#define MPI_ERR_SERVICE 41
#define MPI_ERR_SPAWN 42
#define MPI_ERR_UNSUPPORTED_DATAREP 43
#define MPI_ERR_UNSUPPORTED_OPERATION 44
#define MPI_ERR_WIN 45
#define MPI_ERR_BASE 46
#define MPI_ERR_LOCKTYPE 47
#define MPI_ERR_KEYVAL 48
#define MPI_ERR_RMA_CONFLICT 49
#define MPI_ERR_RMA_SYNC 50
#define MPI_ERR_SIZE 51
#define MPI_ERR_DISP 52
#define MPI_ERR_ASSERT 53
#define MPI_ERR_RMA_RANGE 55
#define MPI_ERR_RMA_ATTACH 56
#define MPI_ERR_RMA_SHARED 57
#define MPI_ERR_RMA_FLAVOR 58
#define MPI_ERR_LASTCODE 63

#define MPI_COMBINER_NAMED 1
#define MPI_COMBINER_DUP 2
#define MPI_COMBINER_CONTIGUOUS 3
#define MPI_COMBINER_VECTOR 4
#define MPI_COMBINER_HVECTOR 5
#define MPI_COMBINER_INDEXED 6
#define MPI_COMBINER_HINDEXED 7
#define MPI_COMBINER_INDEXED_BLOCK 8
#define MPI_COMBINER_HINDEXED_BLOCK 9
#define MPI_COMBINER_STRUCT 10
#define MPI_COMBINER_SUBARRAY 11
#define MPI_COMBINER_RESIZED 12
#define MPI_COMBINER_DARRAY 13
#define MPI_COMBINER_F90_REAL 14
#define MPI_COMBINER_F90_COMPLEX 15
#define MPI_COMBINER_F90_INTEGER 16
#define MPI_ORDER_C 0
#define MPI_ORDER_FORTRAN 1

#define MPI_IDENT 0
#define MPI_CONGRUENT 1
#define MPI_SIMILAR 2
#define MPI_UNEQUAL 3
#define MPI_CART 1
#define MPI_GRAPH 2
#define MPI_DIST_GRAPH 3
#define MPI_COMM_TYPE_SHARED 1
#define MPI_THREAD_SINGLE 0
#define MPI_THREAD_FUNNELED 1
#define MPI_THREAD_SERIALIZED 2
#define MPI_THREAD_MULTIPLE 3
#define MPI_TAG_UB 1
#define MPI_HOST 2
#define MPI_IO 3
#define MPI_WTIME_IS_GLOBAL 4
#define MPI_LASTUSEDCODE 5
#define MPI_UNIVERSE_SIZE 6
#define MPI_APPNUM 7
#define MPI_WIN_BASE 8
#define MPI_WIN_SIZE 9
#define MPI_WIN_DISP_UNIT 10
#define MPI_WIN_CREATE_FLAVOR 11
#define MPI_WIN_MODEL 12
#define MPI_KEYVAL_INVALID 0

#define MPI_WIN_FLAVOR_CREATE 1
#define MPI_WIN_FLAVOR_ALLOCATE 2
#define MPI_WIN_FLAVOR_DYNAMIC 3
#define MPI_WIN_FLAVOR_SHARED 4
#define MPI_WIN_SEPARATE 1
#define MPI_WIN_UNIFIED 2
#define MPI_LOCK_EXCLUSIVE 1
#define MPI_LOCK_SHARED 2
#define MPI_MODE_NOCHECK 1024
#define MPI_MODE_NOSTORE 2048
#define MPI_MODE_NOPUT 4096
#define MPI_MODE_NOPRECEDE 8192
#define MPI_MODE_NOSUCCEED 16384

int __eshmem_mpi_copy_attribute(MPI_Comm, int, void *, void *, void *, int *);
#define MPI_COMM_DUP_FN ((MPI_Comm_copy_attr_function *)(void (*)(void))__eshmem_mpi_copy_attribute)
#define MPI_COMM_NULL_COPY_FN ((MPI_Comm_copy_attr_function *)0)
#define MPI_COMM_NULL_DELETE_FN ((MPI_Comm_delete_attr_function *)0)
#define MPI_TYPE_DUP_FN ((MPI_Type_copy_attr_function *)(void (*)(void))__eshmem_mpi_copy_attribute)
#define MPI_TYPE_NULL_COPY_FN ((MPI_Type_copy_attr_function *)0)
#define MPI_TYPE_NULL_DELETE_FN ((MPI_Type_delete_attr_function *)0)
#define MPI_WIN_DUP_FN ((MPI_Win_copy_attr_function *)(void (*)(void))__eshmem_mpi_copy_attribute)
#define MPI_WIN_NULL_COPY_FN ((MPI_Win_copy_attr_function *)0)
#define MPI_WIN_NULL_DELETE_FN ((MPI_Win_delete_attr_function *)0)
#define MPI_DUP_FN MPI_COMM_DUP_FN
#define MPI_NULL_COPY_FN MPI_COMM_NULL_COPY_FN
#define MPI_NULL_DELETE_FN MPI_COMM_NULL_DELETE_FN
