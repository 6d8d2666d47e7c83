/* The workgroup: the rectangle of cores that runs the program. Rows and columns count from its
 * north-west corner. */
#pragma once
#include <e_types.h>

ESHMEM_BEGIN_C

/* A core's row on the chip times 64, plus its column. */
typedef unsigned e_coreid_t;

/* As a row or a column, it stands for the calling core. */
#define E_SELF (~0)

typedef enum {
  /* The rings that e_neighbor_id follows: all cores row by row, one row, or one column. */
  E_GROUP_WRAP, E_ROW_WRAP, E_COL_WRAP,
  /* The two ways round. */
  E_PREV_CORE = 0, E_NEXT_CORE
} e_coreid_wrap_t;

/* The first member of each object that e_read and e_write take. */
typedef enum {
  E_NULL, E_EPI_PLATFORM, E_EPI_CHIP, E_EPI_GROUP, E_EPI_CORE, E_EXT_MEM, E_MAPPING, E_SHARED_MEM
} e_objtype_t;

typedef enum { E_E16G301, E_E64G401 } e_chiptype_t;

typedef struct {
  e_objtype_t objtype;
  e_chiptype_t chiptype;
  e_coreid_t group_id;             /* The first core's id, */
  unsigned group_row, group_col;   /* and its place on the chip. */
  unsigned group_rows, group_cols; /* The group's size. */
  unsigned core_row, core_col;     /* This core's place in the group. */
  unsigned alignment_padding;
} e_group_config_t;

typedef struct {
  e_objtype_t objtype;
  unsigned base; /* Where the cores see shared DRAM. */
} e_emem_config_t;

/* The host fills these in before the core starts. */
extern const e_group_config_t e_group_config;
extern const e_emem_config_t e_emem_config;

e_coreid_t e_get_coreid(void);
e_coreid_t e_coreid_from_coords(unsigned row, unsigned column);
void e_coords_from_coreid(e_coreid_t id, unsigned *row, unsigned *column);
void e_neighbor_id(e_coreid_wrap_t way, e_coreid_wrap_t ring, unsigned *row, unsigned *column);
/* Where any core reaches that core's copy. A pointer that is global already stays as it is. */
void *e_get_global_address(unsigned row, unsigned column, const void *pointer);
e_bool_t e_is_on_core(const void *pointer);

ESHMEM_END_C
