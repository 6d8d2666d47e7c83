/* It compiles only if structs and arrays lie as under Epiphany GCC, with which it is also tried. */
#include <stddef.h>

#ifdef __cplusplus
#define _Static_assert static_assert
#endif
#define HAS(type, size, alignment) \
  _Static_assert(sizeof(type) == size && __alignof__(type) == alignment, #type)
#define AT(type, member, offset) _Static_assert(offsetof(type, member) == offset, #member)

struct three_bytes { char a, b, c; };
struct four_bytes { char a, b, c, d; };
struct short_of_four { short a; char b; };
struct padded_to_four { char a; short b; };
struct five_bytes { char a[5]; };
typedef struct { int a, b, c; } three_ints;
union word { char a[4]; short b; };
union more { char a[6]; };
HAS(struct three_bytes, 3, 1);
HAS(struct four_bytes, 4, 4);
HAS(struct short_of_four, 4, 2);
HAS(struct padded_to_four, 4, 4);
HAS(struct five_bytes, 8, 8);
HAS(three_ints, 16, 8);
HAS(union word, 4, 4);
HAS(union more, 8, 8);

struct few_bits { unsigned a : 3, b : 9; };
struct many_bits { unsigned a : 30, b : 9; };
HAS(struct few_bits, 4, 4);
HAS(struct many_bits, 8, 8);

typedef float vector[3];
struct arrays {
  int a;
  volatile unsigned b[1], c, d[3][1];
  char *e[1];
  short f[2], g[2];
  vector h;
  struct four_bytes i[1];
  void (*j[1])(int), (*k)(int);
  char l;
  struct { short a, b; } m[1];
  int n[];
};
AT(struct arrays, b, 8);
AT(struct arrays, c, 12);
AT(struct arrays, d, 16);
AT(struct arrays, e, 32);
AT(struct arrays, f, 36);
AT(struct arrays, h, 48);
AT(struct arrays, i, 64);
AT(struct arrays, j, 72);
AT(struct arrays, k, 76);
AT(struct arrays, m, 88);
AT(struct arrays, n, 96);

struct nested { char a; struct inner { char b[5]; } c; char d; union { int e; char f[7]; }; };
AT(struct nested, c, 8);
AT(struct nested, e, 24);

struct __attribute__((packed)) packed_before { char a; int b[2]; };
typedef struct { char a; int b[2]; } __attribute__((__packed__)) packed_after;
HAS(struct packed_before, 9, 1);
HAS(packed_after, 9, 1);

#pragma pack(push, 4)
struct capped { char a; int b[2]; };
#pragma pack(2)
struct capped_lower { char a[5]; };
#pragma pack(pop)
HAS(struct capped, 12, 4);
HAS(struct capped_lower, 6, 2);

char first[1] = {1}, second[3] = {2};
static int third[1] = {3}, *fourth[1] = {third};

static int misalignment(void *volatile pointer) { return (size_t)pointer % 8; }

int main(void) {
  static const unsigned char fifth[] = {5}, sixth[] = {6};
  return misalignment(first) | misalignment(second) | misalignment(third) | misalignment(fourth) |
         misalignment((void *)fifth) | misalignment((void *)sixth);
}
