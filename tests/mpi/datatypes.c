/* Every constructor, nested, and every type received as every other. */
#include "show.h"

enum { TYPES = 8, LENGTH = 120 };

static int out[LENGTH], in[LENGTH], packed[24];

int main(void) {
  start();
  /* Each holds 24 ints. */
  MPI_Datatype types[TYPES], column, part, fields[2];
  MPI_Type_contiguous(24, MPI_INT, &types[0]);
  MPI_Type_vector(8, 3, 7, MPI_INT, &types[1]);
  MPI_Type_vector(4, 1, 6, MPI_INT, &column);
  MPI_Type_create_hvector(6, 1, sizeof(int), column, &types[2]);
  MPI_Type_indexed(4, (int[]){5, 0, 17, 2}, (int[]){100, 0, 2, 19}, MPI_INT, &types[3]);
  MPI_Type_create_subarray(3, (int[]){4, 5, 6}, (int[]){2, 3, 4}, (int[]){1, 1, 2}, MPI_ORDER_C,
                           MPI_INT, &types[4]);
  MPI_Type_create_subarray(2, (int[]){10, 8}, (int[]){4, 6}, (int[]){3, 1}, MPI_ORDER_FORTRAN,
                           MPI_INT, &types[5]);
  MPI_Type_create_resized(column, 0, sizeof(int), &fields[0]);
  MPI_Type_vector(6, 2, -3, MPI_INT, &fields[1]);
  MPI_Type_create_struct(2, (int[]){3, 1}, (MPI_Aint[]){8, 400}, fields, &types[6]);
  MPI_Type_create_indexed_block(3, 2, (int[]){9, 0, 4}, MPI_INT, &part);
  MPI_Type_contiguous(4, part, &types[7]);
  /* The types built on these keep them alive. */
  MPI_Type_free(&column);
  MPI_Type_free(&part);
  MPI_Type_free(&fields[0]);
  MPI_Type_free(&fields[1]);

  fill(out, LENGTH, rank * 1000 + 1);
  for (int type = 0; type < TYPES; type++) {
    MPI_Aint lower, extent, true_lower, true_extent;
    int bytes, position = 0;
    MPI_Type_commit(&types[type]);
    MPI_Type_size(types[type], &bytes);
    MPI_Type_get_extent(types[type], &lower, &extent);
    MPI_Type_get_true_extent(types[type], &true_lower, &true_extent);
    SHOW("type %d: %d bytes in %ld + %ld, truly %ld + %ld", type, bytes, lower, extent, true_lower,
         true_extent);
    MPI_Pack(out, 1, types[type], packed, sizeof packed, &position, WORLD);
    show("packed", packed, 24);
  }
  for (int from = 0; from < TYPES; from++) {
    int digests[TYPES] = {0};
    for (int to = 0; to < TYPES; to++) {
      memset(in, 0, sizeof in);
      MPI_Sendrecv(out, 1, types[from], next, 0, in, 1, types[to], before, 0, WORLD, MPI_STATUS_IGNORE);
      for (int index = 0; index < LENGTH; index++) digests[to] += in[index] * (index + 1);
    }
    show("moved", digests, TYPES);
  }

  MPI_Status status;
  int count, elements, position = 0;
  memset(in, 0, sizeof in);
  MPI_Sendrecv(out, 13, MPI_INT, next, 0, in, 1, types[6], before, 0, WORLD, &status);
  MPI_Get_count(&status, types[6], &count);
  MPI_Get_elements(&status, types[6], &elements);
  SHOW("part: %d, %d elements", count == MPI_UNDEFINED, elements);
  show("part", in, LENGTH);
  MPI_Unpack(packed, sizeof packed, &position, in, 1, types[2], WORLD);
  show("unpacked", in, LENGTH);

  struct record { char letter; double weight; short number; } records[2] = {{'a' + rank, 1, 2}, {'z', 3, rank}};
  MPI_Type_create_struct(3, (int[]){1, 1, 1}, (MPI_Aint[]){0, 8, 16},
                         (MPI_Datatype[]){MPI_CHAR, MPI_DOUBLE, MPI_SHORT}, &part);
  MPI_Type_commit(&part);
  MPI_Sendrecv_replace(records, 2, part, next, 0, before, 0, WORLD, MPI_STATUS_IGNORE);
  SHOW("records %c %.1f %d", records[0].letter, records[1].weight, records[1].number);
  return MPI_Finalize();
}
