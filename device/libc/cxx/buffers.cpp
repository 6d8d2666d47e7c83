// The buffers behind streams, and the standard streams.
#include <eshmem/host_calls.h>
#include <fstream>
#include <iostream>
#include <sstream>

_LIBCPP_BEGIN_NAMESPACE_STD

streamsize streambuf::xsputn(const char *text, streamsize count) {
  streamsize done = 0;
  while (done < count && sputc(text[done]) != EOF) done++;
  return done;
}

streamsize streambuf::xsgetn(char *text, streamsize count) {
  streamsize done = 0;
  for (int next; done < count && (next = sbumpc()) != EOF;) text[done++] = next;
  return done;
}

void stringbuf::str(string text) {
  __text_ = std::move(text);
  __read_ = 0, __written_ = __mode_ & (ios::ate | ios::app) ? __text_.size() : 0;
}

int stringbuf::overflow(int letter) {
  if (!(__mode_ & ios::out)) return EOF;
  if (letter == EOF) return 0;
  if (__written_ >= __text_.size()) __text_.push_back(letter), __written_ = __text_.size();
  else __text_[__written_++] = letter;
  return letter;
}

int stringbuf::underflow() {
  return __mode_ & ios::in && __read_ < __text_.size() ? traits_type::to_int_type(__text_[__read_]) : EOF;
}

int stringbuf::uflow() {
  int next = underflow();
  __read_ += next != EOF;
  return next;
}

int stringbuf::pbackfail(int letter) {
  if (__read_ == 0 || __read_ > __text_.size()) return EOF;
  char &last = __text_[__read_ - 1];
  if (letter != EOF && last != char(letter)) {
    if (!(__mode_ & ios::out)) return EOF;
    last = letter;
  }
  return __read_--, underflow();
}

streampos stringbuf::seekoff(streamoff offset, ios::seekdir from, ios::openmode sides) {
  sides &= __mode_ & (ios::in | ios::out);
  if (from == ios::cur) offset += sides == ios::in ? __read_ : __written_;
  if (from == ios::end) offset += __text_.size();
  bool is_ambiguous = from == ios::cur && sides == (ios::in | ios::out);
  if (!sides || is_ambiguous || offset < 0 || offset > __text_.size()) return -1;
  if (sides & ios::in) __read_ = offset;
  if (sides & ios::out) __written_ = offset;
  return offset;
}

int __file_writer::overflow(int letter) {
  char byte = letter;
  return letter == EOF ? 0 : __file_writer::xsputn(&byte, 1) ? letter : EOF;
}

// fwrite and fread would bring in a division.
streamsize __file_writer::xsputn(const char *text, streamsize count) {
  return __file_ ? max(__eshmem_call_host(ESHMEM_WRITE, __file_, text, (const void *)count), 0) : 0;
}

int __file_reader::underflow() { return __file_ ? ungetc(fgetc(__file_), __file_) : EOF; }

int __file_reader::uflow() { return __last_read() = __file_ ? fgetc(__file_) : EOF; }

streamsize __file_reader::xsgetn(char *text, streamsize count) {
  streamsize done = __file_ ? max(__eshmem_call_host(ESHMEM_READ, __file_, text, (const void *)count), 0) : 0;
  if (done) __last_read() = traits_type::to_int_type(text[done - 1]);
  return done;
}

int __file_reader::pbackfail(int letter) {
  int last = exchange(__last_read(), EOF);
  return __file_ ? ungetc(letter == EOF ? last : letter, __file_) : EOF;
}

// fopen's word for a mode, if it is one that the standard allows.
static const char *fopen_mode(ios::openmode mode) {
  switch (mode & ~(ios::ate | ios::binary)) {
    case ios::in: return "r";
    case ios::out: case ios::out | ios::trunc: return "w";
    case ios::app: case ios::out | ios::app: return "a";
    case ios::in | ios::out: return "r+";
    case ios::in | ios::out | ios::trunc: return "w+";
    case ios::in | ios::app: case ios::in | ios::out | ios::app: return "a+";
    default: return nullptr;
  }
}

filebuf *filebuf::open(const char *path, ios::openmode mode) {
  if (__file_ || !fopen_mode(mode) || !(__file_ = fopen(path, fopen_mode(mode)))) return nullptr;
  bool only_appends = mode & ios::app && !(mode & ios::in);
  if (mode & ios::ate || only_appends) fseek(__file_, 0, SEEK_END);
  return this;
}

filebuf *filebuf::close() { return __file_ && fclose(exchange(__file_, nullptr)) == 0 ? this : nullptr; }

streampos filebuf::seekoff(streamoff offset, ios::seekdir from, ios::openmode) {
  return __file_ && offset == long(offset) && fseek(__file_, offset, from) == 0 ? ftell(__file_) : -1;
}

// stdin and its kin are integers cast to pointers, which C++ folds only when asked in this way.
#define FOLDED(file) (__builtin_constant_p(file) ? file : file)
#define LASTING [[clang::no_destroy, clang::require_constant_initialization]]
LASTING static __lasting<__file_reader> standard_input(FOLDED(stdin));
LASTING static __lasting<__file_writer> standard_output(FOLDED(stdout)), standard_error(FOLDED(stderr));

// A file is its descriptor plus 1.
enum : unsigned char { INPUT = 1, OUTPUT, ERROR };
LASTING __lasting<istream> __cin(__standard{INPUT});
LASTING __lasting<ostream> __cout(__standard{OUTPUT}), __cerr(__standard{ERROR}), __clog(__standard{ERROR});

streambuf *__buffer_of_cin() { return &standard_input; }

streambuf *__buffer_of_standard(unsigned char file) {
  return file == INPUT ? __buffer_of_cin() : file == OUTPUT ? &standard_output : &standard_error;
}

bool __any_stream_has_buffer;

_LIBCPP_END_NAMESPACE_STD
