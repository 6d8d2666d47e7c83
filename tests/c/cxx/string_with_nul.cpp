// A string may hold NULs, and the one that ends it is no part of it.
#include <cstdio>
#include <string>

int main() {
  std::string first("a\0b", 3), second("a\0c", 3), plain = "abc";
  std::printf("%d %d %d\n", first == second, int(plain.find('\0')), plain.substr(1).size() == 2);
}
