// std::string, and its conversions to and from numbers.
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>

_LIBCPP_BEGIN_NAMESPACE_STD

template class basic_string<char>;
template string operator+ <char, char_traits<char>, allocator<char>>(const char *, const string &);

template <class Number> static string printed(const char *format, Number value) {
  string text(snprintf(nullptr, 0, format, value), ' ');
  snprintf(text.data(), text.size() + 1, format, value);
  return text;
}

string to_string(int value) { return printed("%d", value); }
string to_string(unsigned value) { return printed("%u", value); }
string to_string(long value) { return to_string(int(value)); }
string to_string(unsigned long value) { return to_string(unsigned(value)); }
string to_string(long long value) { return printed("%lld", value); }
string to_string(unsigned long long value) { return printed("%llu", value); }
string to_string(double value) { return printed("%f", value); }
string to_string(float value) { return to_string(double(value)); }
string to_string(long double value) { return to_string(double(value)); }

// Where the standard throws, the PE stops.
template <class Parse, class... Base>
static auto parsed(const char *name, Parse parse, const string &text, size_t *length, Base... base) {
  char *end;
  int earlier = exchange(errno, 0);
  auto value = parse(text.c_str(), &end, base...);
  if (end == text.c_str()) __libcpp_verbose_abort("%s: \"%s\" is no number", name, text.c_str());
  if (exchange(errno, earlier) == ERANGE) __libcpp_verbose_abort("%s: %s is out of range", name, text.c_str());
  if (length) *length = end - text.c_str();
  return value;
}

#define INTEGER(T, name, parse) \
  T name(const string &text, size_t *length, int base) { return parsed(#name, parse, text, length, base); }
#define REAL(T, name, parse) \
  T name(const string &text, size_t *length) { return parsed(#name, parse, text, length); }
INTEGER(int, stoi, strtol)
INTEGER(long, stol, strtol)
INTEGER(unsigned long, stoul, strtoul)
INTEGER(long long, stoll, strtoll)
INTEGER(unsigned long long, stoull, strtoull)
REAL(float, stof, strtof)
REAL(double, stod, strtod)
REAL(long double, stold, strtod)

_LIBCPP_END_NAMESPACE_STD
