/* Parts of MPI that eshmem does not have. They are declared so that a program which only mentions
 * them compiles, and one that calls them gets a link error that names them. */
#pragma once

typedef struct __eshmem_mpi_win *MPI_Win;
typedef struct __eshmem_mpi_file *MPI_File;
typedef struct __eshmem_mpi_message *MPI_Message;

#define MPI_WIN_NULL ((MPI_Win)0)
#define MPI_FILE_NULL ((MPI_File)0)
#define MPI_MESSAGE_NULL ((MPI_Message)0)
#define MPI_ROOT (-3)
#define MPI_KEYVAL_INVALID 0
#define MPI_LOCK_EXCLUSIVE 1
#define MPI_LOCK_SHARED 2
#define MPI_MODE_CREATE 1
#define MPI_MODE_RDONLY 2
#define MPI_MODE_WRONLY 4
#define MPI_MODE_RDWR 8

#if defined __cplusplus || __STDC_VERSION__ > 201710L
typedef int ESHMEM_MPI_MISSING(...);
#else
typedef int ESHMEM_MPI_MISSING();
#endif

ESHMEM_MPI_MISSING MPI_Mprobe, MPI_Improbe, MPI_Mrecv, MPI_Imrecv, MPI_Isendrecv,
    MPI_Isendrecv_replace, MPI_Grequest_start, MPI_Grequest_complete, MPI_Status_set_elements,
    MPI_Status_set_elements_x, MPI_Status_set_cancelled, MPI_Type_create_darray,
    MPI_Type_match_size, MPI_Type_create_keyval, MPI_Type_set_attr, MPI_Type_get_attr,
    MPI_Pack_external, MPI_Unpack_external, MPI_Pack_external_size, MPI_Igather, MPI_Igatherv,
    MPI_Iscatter, MPI_Iscatterv, MPI_Iallgather, MPI_Iallgatherv, MPI_Ialltoall, MPI_Ialltoallv,
    MPI_Ialltoallw, MPI_Iscan, MPI_Iexscan, MPI_Ireduce_scatter, MPI_Ireduce_scatter_block,
    MPI_Neighbor_allgather, MPI_Neighbor_allgatherv, MPI_Neighbor_alltoall, MPI_Neighbor_alltoallv,
    MPI_Neighbor_alltoallw, MPI_Comm_idup, MPI_Comm_dup_with_info, MPI_Comm_create_keyval,
    MPI_Comm_free_keyval, MPI_Comm_set_attr, MPI_Comm_delete_attr, MPI_Keyval_create,
    MPI_Keyval_free, MPI_Attr_put, MPI_Attr_delete, MPI_Comm_remote_size, MPI_Comm_remote_group,
    MPI_Intercomm_create, MPI_Intercomm_merge, MPI_Comm_spawn, MPI_Comm_spawn_multiple,
    MPI_Comm_get_parent, MPI_Comm_connect, MPI_Comm_accept, MPI_Comm_disconnect, MPI_Open_port,
    MPI_Close_port, MPI_Cart_map, MPI_Graph_create, MPI_Graph_get, MPI_Graph_neighbors,
    MPI_Graph_neighbors_count, MPI_Dist_graph_create, MPI_Dist_graph_create_adjacent,
    MPI_Dist_graph_neighbors, MPI_Dist_graph_neighbors_count, MPI_Info_create, MPI_Info_set,
    MPI_Info_get, MPI_Info_dup, MPI_Info_free, MPI_Add_error_class, MPI_Add_error_code,
    MPI_Add_error_string, MPI_Pcontrol, MPI_Win_create, MPI_Win_allocate, MPI_Win_allocate_shared,
    MPI_Win_create_dynamic, MPI_Win_attach, MPI_Win_detach, MPI_Win_shared_query, MPI_Win_free,
    MPI_Win_fence, MPI_Win_lock, MPI_Win_unlock, MPI_Win_lock_all, MPI_Win_unlock_all,
    MPI_Win_flush, MPI_Win_flush_all, MPI_Win_flush_local, MPI_Win_sync, MPI_Win_post,
    MPI_Win_start, MPI_Win_complete, MPI_Win_wait, MPI_Put, MPI_Get, MPI_Accumulate,
    MPI_Get_accumulate, MPI_Fetch_and_op, MPI_Compare_and_swap, MPI_File_open, MPI_File_close,
    MPI_File_delete, MPI_File_get_size, MPI_File_set_size, MPI_File_set_view, MPI_File_seek,
    MPI_File_sync, MPI_File_read, MPI_File_read_at, MPI_File_read_all, MPI_File_read_at_all,
    MPI_File_write, MPI_File_write_at, MPI_File_write_all, MPI_File_write_at_all,
    MPI_File_write_ordered, MPI_File_write_shared;
