// The functions of <ostream>.
#include <cstdarg>
#include <cstring>
#include <ostream>
#include <sstream>

_LIBCPP_BEGIN_NAMESPACE_STD

[[gnu::noinline]] ostream &ostream::write(const char *text, streamsize length) {
  if (good() && __buffer_->sputn(text, length) != length) setstate(badbit);
  return *this;
}

ostream &ostream::flush() {
  if (good() && __buffer_->pubsync() != 0) setstate(badbit);
  return *this;
}

[[gnu::noinline]] ostream &endl(ostream &out) { return out.put('\n').flush(); }

void ostream::__seek(streamoff offset, seekdir from, openmode side) {
  if (!fail() && __buffer_->pubseekoff(offset, from, side) == -1) setstate(failbit);
}

[[gnu::noinline]] ostream &ostream::__field(const char *text, streamsize length, streamsize prefix) {
  fmtflags adjustment = flags() & adjustfield;
  streamsize before_padding = adjustment == left ? length : adjustment == internal ? prefix : 0;
  if (before_padding) write(text, before_padding);
  for (streamsize missing = width(0) - length; missing > 0; missing--) write(&__fill_, 1);
  return write(text + before_padding, length - before_padding);
}

[[gnu::noinline]] ostream &operator<<(ostream &out, const char *text) {
  if (!text) return out.setstate(ios::badbit), out;
  return out.__field(text, strlen(text));
}

[[gnu::noinline]] ostream &operator<<(ostream &out, char letter) { return out.__field(&letter, 1); }

ostream &ostream::__number(const char *conversion, ...) {
  char letter = conversion[strlen(conversion) - 1];
  bool is_integer = letter == 'd' || letter == 'u', is_pointer = *conversion == '#';
  char format[sizeof "%+#.*lld"], *end = format;
  *end++ = '%';
  if (flags() & showpos) *end++ = '+';
  if (is_pointer || flags() & (is_integer ? showbase : showpoint)) *end++ = '#';
  *end++ = '.', *end++ = '*';
  for (conversion += is_pointer; conversion[1];) *end++ = *conversion++;
  if (is_integer && (flags() & basefield) == oct) letter = 'o';
  if (is_integer && (flags() & basefield) == hex) letter = 'x';
  bool has_capital = !is_pointer && letter != 'f' && (!is_integer || letter == 'x');
  *end++ = has_capital && flags() & uppercase ? letter - 'a' + 'A' : letter;
  *end = 0;

  // A va_list is passed by value here, so it can be used twice.
  va_list arguments;
  va_start(arguments, conversion);
  char text[32];
  streamsize length = vsnprintf(text, sizeof text, format, arguments);
  if (length < streamsize(sizeof text)) {
    bool has_base = text[1] == 'x' || text[1] == 'X';
    __field(text, length, has_base ? 2 : text[0] == '+' || text[0] == '-');
  } else {
    // Only a float with very many digits comes here. Its sign stays with them.
    width(width() - length);
    if ((flags() & adjustfield) != left) __field(text, 0);
    if (good() && !__buffer_->__print(format, arguments)) setstate(badbit);
    __field(text, 0);
  }
  va_end(arguments);
  return *this;
}

[[gnu::noinline]] ostream &ostream::operator<<(double value) {
  switch (flags() & floatfield) {
    case fixed: return __number("f", precision(), value);
    case scientific: return __number("e", precision(), value);
    case floatfield: return __number("a", -1, value);
    default: return __number("g", precision(), value);
  }
}

ostream &ostream::operator<<(bool value) {
  return flags() & boolalpha ? *this << (value ? "true" : "false") : *this << int(value);
}

ostream &ostream::operator<<(streambuf *source) {
  if (!source) return setstate(badbit), *this;
  bool is_empty = true;
  for (int next = source->sgetc(); next != EOF && put(next); next = source->snextc()) is_empty = false;
  if (is_empty) setstate(failbit);
  return *this;
}

ostream &__write_complex(ostream &out, double real, double imaginary) {
  // The width is that of the whole.
  ostringstream text;
  text.copyfmt(out).width(0);
  text << '(' << real << ',' << imaginary << ')';
  return out << text.str();
}

_LIBCPP_END_NAMESPACE_STD
