/* Parts of MPI that eshmem does not have. They are declared so that a program which only mentions
 * them compiles, and one that calls them gets a link error that names them. */
#pragma once

typedef struct __eshmem_mpi_file *MPI_File;
typedef void MPI_File_errhandler_function(MPI_File *, int *, ...);
typedef int MPI_Grequest_query_function(void *, MPI_Status *);
typedef int MPI_Grequest_free_function(void *);
typedef int MPI_Grequest_cancel_function(void *, int);
typedef int MPI_Datarep_extent_function(MPI_Datatype, MPI_Aint *, void *);
typedef int MPI_Datarep_conversion_function(void *, MPI_Datatype, int, void *, MPI_Offset, void *);

#define MPI_ROOT (-3)
#define MPI_MAX_PORT_NAME 256
#define MPI_ARGV_NULL ((char **)0)
#define MPI_ARGVS_NULL ((char ***)0)
#define MPI_ERRCODES_IGNORE ((int *)0)
#define MPI_UNWEIGHTED ((int *)4)
#define MPI_WEIGHTS_EMPTY ((int *)8)
#define MPI_F_STATUS_IGNORE ((MPI_Fint *)0)
#define MPI_F_STATUSES_IGNORE ((MPI_Fint *)0)
#define MPI_DISTRIBUTE_BLOCK 1
#define MPI_DISTRIBUTE_CYCLIC 2
#define MPI_DISTRIBUTE_NONE 3
#define MPI_DISTRIBUTE_DFLT_DARG (-1)
#define MPI_TYPECLASS_INTEGER 1
#define MPI_TYPECLASS_REAL 2
#define MPI_TYPECLASS_COMPLEX 3
#define MPI_COMBINER_HVECTOR_INTEGER 17
#define MPI_COMBINER_HINDEXED_INTEGER 18
#define MPI_COMBINER_STRUCT_INTEGER 19

/* Files */
#define MPI_FILE_NULL ((MPI_File)0)
#define MPI_MODE_CREATE 1
#define MPI_MODE_RDONLY 2
#define MPI_MODE_WRONLY 4
#define MPI_MODE_RDWR 8
#define MPI_MODE_DELETE_ON_CLOSE 16
#define MPI_MODE_UNIQUE_OPEN 32
#define MPI_MODE_EXCL 64
#define MPI_MODE_APPEND 128
#define MPI_MODE_SEQUENTIAL 256
#define MPI_DISPLACEMENT_CURRENT ((MPI_Offset)-1)
#define MPI_MAX_DATAREP_STRING 128
#define MPI_CONVERSION_FN_NULL ((MPI_Datarep_conversion_function *)0)
#define MPI_SEEK_SET 0
#define MPI_SEEK_CUR 1
#define MPI_SEEK_END 2

/* The tool interface */
typedef struct __eshmem_mpi_t_enum *MPI_T_enum;
typedef struct __eshmem_mpi_t_cvar *MPI_T_cvar_handle;
typedef struct __eshmem_mpi_t_pvar *MPI_T_pvar_handle;
typedef struct __eshmem_mpi_t_session *MPI_T_pvar_session;
#define MPI_T_ENUM_NULL ((MPI_T_enum)0)
#define MPI_T_CVAR_HANDLE_NULL ((MPI_T_cvar_handle)0)
#define MPI_T_PVAR_HANDLE_NULL ((MPI_T_pvar_handle)0)
#define MPI_T_PVAR_ALL_HANDLES ((MPI_T_pvar_handle)1)
#define MPI_T_PVAR_SESSION_NULL ((MPI_T_pvar_session)0)
enum {
  MPI_T_VERBOSITY_USER_BASIC, MPI_T_VERBOSITY_USER_DETAIL, MPI_T_VERBOSITY_USER_ALL,
  MPI_T_VERBOSITY_TUNER_BASIC, MPI_T_VERBOSITY_TUNER_DETAIL, MPI_T_VERBOSITY_TUNER_ALL,
  MPI_T_VERBOSITY_MPIDEV_BASIC, MPI_T_VERBOSITY_MPIDEV_DETAIL, MPI_T_VERBOSITY_MPIDEV_ALL
};
enum {
  MPI_T_BIND_NO_OBJECT, MPI_T_BIND_MPI_COMM, MPI_T_BIND_MPI_DATATYPE, MPI_T_BIND_MPI_ERRHANDLER,
  MPI_T_BIND_MPI_FILE, MPI_T_BIND_MPI_GROUP, MPI_T_BIND_MPI_OP, MPI_T_BIND_MPI_REQUEST,
  MPI_T_BIND_MPI_WIN, MPI_T_BIND_MPI_MESSAGE, MPI_T_BIND_MPI_INFO
};
enum {
  MPI_T_SCOPE_CONSTANT, MPI_T_SCOPE_READONLY, MPI_T_SCOPE_LOCAL, MPI_T_SCOPE_GROUP,
  MPI_T_SCOPE_GROUP_EQ, MPI_T_SCOPE_ALL, MPI_T_SCOPE_ALL_EQ
};
enum {
  MPI_T_PVAR_CLASS_STATE, MPI_T_PVAR_CLASS_LEVEL, MPI_T_PVAR_CLASS_SIZE,
  MPI_T_PVAR_CLASS_PERCENTAGE, MPI_T_PVAR_CLASS_HIGHWATERMARK, MPI_T_PVAR_CLASS_LOWWATERMARK,
  MPI_T_PVAR_CLASS_COUNTER, MPI_T_PVAR_CLASS_AGGREGATE, MPI_T_PVAR_CLASS_TIMER,
  MPI_T_PVAR_CLASS_GENERIC
};
enum {
  MPI_T_ERR_MEMORY = 256, MPI_T_ERR_NOT_INITIALIZED, MPI_T_ERR_CANNOT_INIT, MPI_T_ERR_INVALID,
  MPI_T_ERR_INVALID_INDEX, MPI_T_ERR_INVALID_ITEM, MPI_T_ERR_INVALID_NAME, MPI_T_ERR_INVALID_HANDLE,
  MPI_T_ERR_INVALID_SESSION, MPI_T_ERR_OUT_OF_HANDLES, MPI_T_ERR_OUT_OF_SESSIONS,
  MPI_T_ERR_CVAR_SET_NOT_NOW, MPI_T_ERR_CVAR_SET_NEVER, MPI_T_ERR_PVAR_NO_STARTSTOP,
  MPI_T_ERR_PVAR_NO_WRITE, MPI_T_ERR_PVAR_NO_ATOMIC
};

#if defined __cplusplus || __STDC_VERSION__ > 201710L
typedef int ESHMEM_MPI_MISSING(...);
#else
typedef int ESHMEM_MPI_MISSING();
#endif

ESHMEM_MPI_MISSING MPI_Add_error_class, MPI_Add_error_code, MPI_Add_error_string, MPI_Cart_map,
    MPI_Close_port, MPI_Comm_accept, MPI_Comm_c2f, MPI_Comm_connect, MPI_Comm_disconnect,
    MPI_Comm_f2c, MPI_Comm_get_parent, MPI_Comm_join, MPI_Comm_remote_group, MPI_Comm_remote_size,
    MPI_Comm_spawn, MPI_Comm_spawn_multiple, MPI_Dist_graph_create, MPI_Dist_graph_create_adjacent,
    MPI_Dist_graph_neighbors, MPI_Dist_graph_neighbors_count, MPI_Errhandler_c2f,
    MPI_Errhandler_f2c, MPI_File_c2f, MPI_File_call_errhandler, MPI_File_close,
    MPI_File_create_errhandler, MPI_File_delete, MPI_File_f2c, MPI_File_get_amode,
    MPI_File_get_atomicity, MPI_File_get_byte_offset, MPI_File_get_errhandler, MPI_File_get_group,
    MPI_File_get_info, MPI_File_get_position, MPI_File_get_position_shared, MPI_File_get_size,
    MPI_File_get_type_extent, MPI_File_get_view, MPI_File_iread, MPI_File_iread_all,
    MPI_File_iread_at, MPI_File_iread_at_all, MPI_File_iread_shared, MPI_File_iwrite,
    MPI_File_iwrite_all, MPI_File_iwrite_at, MPI_File_iwrite_at_all, MPI_File_iwrite_shared,
    MPI_File_open, MPI_File_preallocate, MPI_File_read, MPI_File_read_all, MPI_File_read_all_begin,
    MPI_File_read_all_end, MPI_File_read_at, MPI_File_read_at_all, MPI_File_read_at_all_begin,
    MPI_File_read_at_all_end, MPI_File_read_ordered, MPI_File_read_ordered_begin,
    MPI_File_read_ordered_end, MPI_File_read_shared, MPI_File_seek, MPI_File_seek_shared,
    MPI_File_set_atomicity, MPI_File_set_errhandler, MPI_File_set_info, MPI_File_set_size,
    MPI_File_set_view, MPI_File_sync, MPI_File_write, MPI_File_write_all, MPI_File_write_all_begin,
    MPI_File_write_all_end, MPI_File_write_at, MPI_File_write_at_all, MPI_File_write_at_all_begin,
    MPI_File_write_at_all_end, MPI_File_write_ordered, MPI_File_write_ordered_begin,
    MPI_File_write_ordered_end, MPI_File_write_shared, MPI_Graph_create, MPI_Graph_get,
    MPI_Graph_map, MPI_Graph_neighbors, MPI_Graph_neighbors_count, MPI_Graphdims_get,
    MPI_Grequest_complete, MPI_Grequest_start, MPI_Group_c2f, MPI_Group_f2c, MPI_Info_c2f,
    MPI_Info_f2c, MPI_Intercomm_create, MPI_Intercomm_merge, MPI_Isendrecv, MPI_Isendrecv_replace,
    MPI_Lookup_name, MPI_Message_c2f, MPI_Message_f2c, MPI_Op_c2f, MPI_Op_f2c, MPI_Open_port,
    MPI_Pack_external, MPI_Pack_external_size, MPI_Pcontrol, MPI_Publish_name, MPI_Register_datarep,
    MPI_Request_c2f, MPI_Request_f2c, MPI_Status_c2f, MPI_Status_f2c, MPI_Status_set_cancelled,
    MPI_Status_set_elements, MPI_Status_set_elements_x, MPI_T_category_changed,
    MPI_T_category_get_categories, MPI_T_category_get_cvars, MPI_T_category_get_index,
    MPI_T_category_get_info, MPI_T_category_get_num, MPI_T_category_get_pvars, MPI_T_cvar_get_index,
    MPI_T_cvar_get_info, MPI_T_cvar_get_num, MPI_T_cvar_handle_alloc, MPI_T_cvar_handle_free,
    MPI_T_cvar_read, MPI_T_cvar_write, MPI_T_enum_get_info, MPI_T_enum_get_item, MPI_T_finalize,
    MPI_T_init_thread, MPI_T_pvar_get_index, MPI_T_pvar_get_info, MPI_T_pvar_get_num,
    MPI_T_pvar_handle_alloc, MPI_T_pvar_handle_free, MPI_T_pvar_read, MPI_T_pvar_readreset,
    MPI_T_pvar_reset, MPI_T_pvar_session_create, MPI_T_pvar_session_free, MPI_T_pvar_start,
    MPI_T_pvar_stop, MPI_T_pvar_write, MPI_Type_c2f, MPI_Type_create_darray,
    MPI_Type_create_f90_complex, MPI_Type_create_f90_integer, MPI_Type_create_f90_real,
    MPI_Type_f2c, MPI_Type_match_size, MPI_Unpack_external, MPI_Unpublish_name, MPI_Win_c2f,
    MPI_Win_f2c;
