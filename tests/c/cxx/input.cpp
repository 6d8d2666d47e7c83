// Reads awkward values from standard input, which is input.in. That has each value once for each type.
#include <cstdio>
#include <iostream>

using namespace std;

template <class T> [[gnu::noinline]] static void read_line() {
  T value = 77;
  cin >> value;
  cout << value << '/' << cin.fail() << cin.eof() << '/';
  cin.clear();
  for (int next; (next = getchar()) != '\n' && next != EOF;) putchar(next);
  cout << ' ';
}

static void read_as_each() {
  read_line<char>(), read_line<short>(), read_line<unsigned short>(), read_line<int>();
  read_line<unsigned>(), read_line<long long>(), read_line<unsigned long long>();
  read_line<float>(), read_line<double>();
  cout << endl;
}

int main() {
  int lines;
  for (cin >> lines; lines > 0; lines--) read_as_each();
  cin >> hex, read_line<int>(), read_line<int>(), cin >> oct, read_line<int>();
  cin.unsetf(ios::basefield), read_line<int>(), read_line<int>();
  cin >> noskipws, read_line<int>(), read_line<char>(), cin >> skipws;
  char letter;
  cin >> letter, cin.unget(), read_line<int>();
  read_line<double>(), read_line<int>(), read_line<char>();
}
