// The functions of <istream>.
#include <cctype>
#include <cstdlib>
#include <eshmem/host_calls.h>
#include <istream>

_LIBCPP_BEGIN_NAMESPACE_STD

int __last_read_by_cin = EOF;

istream &istream::__extract_from_file(__type type, void *to) {
  __last_read_by_cin = __eshmem_call_host(ESHMEM_EXTRACT, &__format_, (const void *)type, to);
  return *this;
}

[[gnu::noinline]] int istream::__next() {
  int next = __source()->sgetc();
  if (next == EOF) setstate(eofbit);
  return next;
}

// Takes the next character if it is `wanted`, or that letter's capital.
[[gnu::noinline]] static bool take(istream &in, char wanted) {
  return tolower(in.__next()) == wanted && in.__source()->sbumpc() != EOF;
}

istream &ws(istream &in) {
  if (!in.good()) return in.setstate(ios::failbit), in;
  while (isspace(in.__next())) in.__source()->sbumpc();
  return in;
}

[[gnu::noinline]] istream::sentry::sentry(istream &in, bool keeps_spaces) {
  if (!keeps_spaces && in.flags() & skipws) ws(in);
  __is_good_ = in.good();
  if (!__is_good_) in.setstate(failbit);
}

int istream::peek() {
  __count_ = 0;
  return sentry(*this, true) ? __next() : EOF;
}

int istream::get() {
  if (peek() == EOF) return setstate(failbit), EOF;
  __count_ = 1;
  return __source()->sbumpc();
}

istream &istream::get(char &letter) {
  if (int next = get(); next != EOF) letter = next;
  return *this;
}

istream &operator>>(istream &in, char &letter) {
  if (!in.__has_buffer()) return in.__extract_from_file(in.__to_char, &letter);
  return istream::sentry(in) ? in.get(letter) : in;
}

istream &istream::read(char *to, streamsize count) {
  __count_ = 0;
  if (sentry(*this, true) && (__count_ = __source()->sgetn(to, count)) < count) setstate(eofbit | failbit);
  return *this;
}

istream &istream::ignore(streamsize most, int last) {
  __count_ = 0;
  if (!sentry(*this, true)) return *this;
  while (__count_ < most && __next() != EOF) {
    __count_++;
    if (__source()->sbumpc() == last) break;
  }
  return *this;
}

istream &istream::putback(char letter) {
  __count_ = 0, clear(rdstate() & ~eofbit);
  if (sentry(*this, true) && __source()->sputbackc(letter) == EOF) setstate(badbit);
  return *this;
}

istream &istream::unget() {
  __count_ = 0, clear(rdstate() & ~eofbit);
  if (sentry(*this, true) && __source()->sungetc() == EOF) setstate(badbit);
  return *this;
}

istream &istream::__line(char *to, streamsize size, char last, bool takes_last) {
  __count_ = 0;
  if (sentry(*this, true)) {
    auto is_over = [&] { return __next() == EOF || __next() == traits_type::to_int_type(last); };
    for (; !is_over() && __count_ + 1 < size; __count_++) *to++ = __source()->sbumpc();
    if (takes_last && !is_over()) setstate(failbit);
    else if (takes_last && !eof()) __source()->sbumpc(), __count_++;
  }
  if (size > 0) *to = 0;
  if (__count_ == 0) setstate(failbit);
  return *this;
}

istream &getline(istream &in, string &line, char last) {
  if (!istream::sentry(in, true)) return in;
  line.clear();
  int next;
  while ((next = in.__source()->sbumpc()) != EOF && char(next) != last) line.push_back(next);
  if (next == EOF) in.setstate(line.empty() ? ios::eofbit | ios::failbit : ios::eofbit);
  return in;
}

// Hands on the characters before the next space, up to `most`.
template <class Add> static istream &read_word(istream &in, streamsize most, Add add) {
  streamsize count = 0;
  for (; count < most && in.__next() != EOF && !isspace(in.__next()); count++) add(in.__source()->sbumpc());
  if (count == 0) in.setstate(ios::failbit);
  return in.width(0), in;
}

istream &istream::__word(char *to, streamsize size) {
  if (!sentry(*this)) return *this;
  read_word(*this, (width() > 0 ? min(width(), size) : size) - 1, [&](char letter) { *to++ = letter; });
  return *to = 0, *this;
}

istream &operator>>(istream &in, string &word) {
  if (!istream::sentry(in)) return in;
  word.clear();
  return read_word(in, in.width() > 0 ? in.width() : __PTRDIFF_MAX__, [&](char letter) { word += letter; });
}

istream &istream::operator>>(streambuf *sink) {
  if (sentry(*this, true) && !(ostream(sink) << __source())) setstate(failbit);
  return __next(), *this;
}

static unsigned digit_value(int letter) {
  return isdigit(letter) ? letter - '0' : isxdigit(letter) ? tolower(letter) - 'a' + 10 : 16;
}

unsigned long long istream::__integer(long long least, unsigned long long most) {
  bool is_negative = !take(*this, '+') && take(*this, '-');
  fmtflags asked = flags() & basefield;
  unsigned base = asked == hex ? 16 : asked == oct ? 8 : 10;
  bool has_digits = take(*this, '0'), is_too_big = false;
  if (has_digits && asked == 0) base = 8;
  if (has_digits && (asked == 0 || asked == hex) && take(*this, 'x')) base = 16, has_digits = false;

  unsigned long long magnitude = 0;
  for (unsigned digit; (digit = digit_value(__next())) < base; __source()->sbumpc()) {
    // By halves, since a 64-bit product with an overflow check is long code.
    unsigned long long low = (magnitude & 0xFFFFFFFF) * base + digit;
    unsigned long long high = (magnitude >> 32) * base + (low >> 32);
    is_too_big |= high >> 32 != 0;
    magnitude = high << 32 | (low & 0xFFFFFFFF), has_digits = true;
  }
  bool nears_least = is_negative && least < 0;
  is_too_big |= magnitude > most + nears_least;
  if (!has_digits || is_too_big) setstate(failbit);
  return is_too_big ? (nears_least ? least : most) : is_negative ? -magnitude : magnitude;
}

istream &istream::operator>>(bool &value) {
  if (!sentry(*this)) return *this;
  if (!(flags() & boolalpha)) {
    unsigned long long number = __integer(-1, 1);
    if (number > 1) setstate(failbit);
    return value = number != 0, *this;
  }
  value = __next() == 't';
  for (const char *rest = value ? "true" : "false"; *rest; rest++, __source()->sbumpc()) {
    if (__next() != *rest) return value = false, setstate(failbit), *this;
  }
  return *this;
}

template <class Real> istream &istream::__floating(Real &value) {
  if (!__has_buffer()) return __extract_from_file(sizeof value == 4 ? __to_f32 : __to_f64, &value);
  if (!sentry(*this)) return *this;
  // The largest double fits, in fixed notation. A longer number fails.
  char text[352], *end = text;
  auto copy = [&](char letter) { return end < std::end(text) - 1 && take(*this, letter) && (*end++ = letter); };
  auto copy_digits = [&] {
    char *start = end;
    while (isdigit(__next()) && copy(__next())) {}
    return end != start;
  };
  copy('+') || copy('-');
  bool has_digits = copy_digits();
  if (copy('.')) has_digits |= copy_digits();
  if (has_digits && copy('e')) copy('+') || copy('-'), copy_digits();
  *end = 0;

  char *used;
  if constexpr (is_same_v<Real, float>) value = strtof(text, &used);
  else value = strtod(text, &used);
  if (!has_digits || used != end || end == std::end(text) - 1) value = 0, setstate(failbit);
  if (__builtin_isinf(value)) {
    value = __builtin_signbit(value) ? numeric_limits<Real>::lowest() : numeric_limits<Real>::max();
    setstate(failbit);
  }
  return *this;
}

istream &istream::operator>>(float &value) { return __floating(value); }
istream &istream::operator>>(double &value) { return __floating(value); }
istream &istream::operator>>(long double &value) { return __floating(value); }

_LIBCPP_END_NAMESPACE_STD
