/* Random nested datatypes, each checked against a plain list of the places of its elements. */
#include <assert.h>

#include "show.h"

enum { ROUNDS = 12, MOST = 48, ROOM = 256 };

/* Places count shorts from the origin, and the bounds are those of a type with no padding. */
typedef struct {
  MPI_Datatype type;
  int count, lower, upper;
  short places[MOST];
} Model;

static short out[ROOM], in[ROOM];

__attribute__((noinline)) static void append(Model *new, const Model *old, int length, int origin) {
  for (int item = 0; item < length; item++, origin += old->upper - old->lower) {
    if (!new->count || origin + old->lower < new->lower) new->lower = origin + old->lower;
    if (!new->count || origin + old->upper > new->upper) new->upper = origin + old->upper;
    for (int index = 0; index < old->count; index++, new->count++)
      if (new->count < MOST) new->places[new->count] = origin + old->places[index];
  }
}

/* Whether it is small, and has no place twice, so that it may be received in. */
static int is_usable(const Model *model) {
  if (model->count > MOST) return 0;
  memset(in, 0, sizeof in);
  for (int index = 0; index < model->count; index++) {
    unsigned place = model->places[index] + ROOM / 2;
    if (place >= ROOM || in[place]++) return 0;
  }
  return 1;
}

/* Wraps the type in a random constructor, unless that makes it unusable. */
static void grow(Model *old) {
  Model new = {0};
  int extent = old->upper - old->lower, count = 1 + below(3), lengths[3], offsets[3];
  int length = 1 + below(3), stride = below(12) - 4, origin = below(9) - 4;
  switch (below(4)) {
  case 0:
    for (int block = 0; block < count; block++) append(&new, old, length, block * stride * extent);
    MPI_Type_vector(count, length, stride, old->type, &new.type);
    break;
  case 1:
    for (int block = 0; block < count; block++) {
      lengths[block] = block ? below(3) : length;
      offsets[block] = below(12) - 4;
      append(&new, old, lengths[block], offsets[block] * extent);
    }
    MPI_Type_indexed(count, lengths, offsets, old->type, &new.type);
    break;
  case 2:
    append(&new, old, length, origin);
    append(&new, old, 1, origin + stride * 3);
    MPI_Type_create_struct(2, (int[]){length, 1}, (MPI_Aint[]){origin * 2, (origin + stride * 3) * 2},
                           (MPI_Datatype[]){old->type, old->type}, &new.type);
    break;
  default:
    append(&new, old, 1, 0);
    new.lower = origin;
    new.upper = origin + count * length;
    MPI_Type_create_resized(old->type, origin * 2, count * length * 2, &new.type);
  }
  Model *unwanted = is_usable(&new) ? old : &new;
  if (unwanted->type != MPI_SHORT) MPI_Type_free(&unwanted->type);
  if (unwanted == old) *old = new;
}

int main(int count, char **arguments) {
  start();
  for (int index = 0; index < ROOM; index++) out[index] = index + 1;
  unsigned digest = 0;
  for (int round = count > 1 ? atoi(arguments[1]) : ROUNDS; round > 0; round--) {
    Model models[2], *from = &models[0], *to = &models[1];
    for (Model *model = from; model <= to; model++) {
      *model = (Model){MPI_SHORT, 1, 0, 1};
      for (int depth = 0; depth < 5 || model->type == MPI_SHORT; depth++) grow(model);
      MPI_Aint lower, extent;
      MPI_Type_commit(&model->type);
      MPI_Type_get_extent(model->type, &lower, &extent);
      assert(lower == model->lower * 2 && extent == (model->upper - model->lower) * 2);
    }
    if (from->count > to->count) {
      from = &models[1];
      to = &models[0];
    }
    memset(in, 0, sizeof in);
    MPI_Status status;
    int elements;
    MPI_Sendrecv(out + ROOM / 2, 1, from->type, next, 0, in + ROOM / 2, 1, to->type, before, 0, WORLD, &status);
    MPI_Get_elements(&status, to->type, &elements);
    assert(elements == from->count);
    for (int index = 0; index < elements; index++) {
      short *place = &in[ROOM / 2 + to->places[index]];
      assert(*place == out[ROOM / 2 + from->places[index]]);
      digest = digest * 31 + *place;
      *place = 0;
    }
    for (int index = 0; index < ROOM; index++) assert(!in[index]);
    MPI_Type_free(&from->type);
    MPI_Type_free(&to->type);
  }
  SHOW("%08x", digest);
  return MPI_Finalize();
}
