// The functions of <ostream>.
#include <cstring>
#include <eshmem/host_calls.h>
#include <ostream>
#include <sstream>

_LIBCPP_BEGIN_NAMESPACE_STD

[[gnu::noinline]] ostream &ostream::__insert(unsigned what, size_t operand) {
  if (__has_buffer()) __insert_in_buffer(what, operand);
  else __eshmem_call_host(ESHMEM_INSERT, &__format_, (const void *)what, (const void *)operand);
  return *this;
}

void ostream::__insert_in_buffer(unsigned what, size_t operand) {
  if (!good()) return;
  auto send = [&](const char *text, streamsize length) {
    if (__buffer_->sputn(text, length) != length) setstate(badbit);
  };

  // Text with no padding needs no call to the host, which takes thousands of cycles.
  unsigned kind = what % __kinds;
  streamsize length = what / __kinds;
  const char letter = operand, *text = (const char *)operand;
  if (kind == __as_byte || kind == __as_char) text = &letter, length = 1;
  if (kind == __as_string && text) kind = __as_text, length = strlen(text);
  if (kind <= __as_byte) return send(text, length);
  if (kind <= __as_char && length >= width()) return width(0), send(text, length);

  struct {
    size_t operand, skipped;
    char text[32];
  } part;
  part.operand = operand, part.skipped = 0;
  do {
    length = __eshmem_call_host(ESHMEM_INSERT_PART, &__format_, (const void *)what, &part);
    send(part.text, length);
    part.skipped += length;
  } while (length == sizeof part.text);
}

ostream &ostream::flush() {
  if (__has_buffer() && good() && __buffer_->pubsync() != 0) setstate(badbit);
  return *this;
}

[[gnu::noinline]] ostream &endl(ostream &out) { return out.put('\n').flush(); }

void ostream::__seek(streamoff offset, seekdir from, openmode side) {
  if (!fail() && (!__buffer_ || __buffer_->pubseekoff(offset, from, side) == -1)) setstate(failbit);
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
