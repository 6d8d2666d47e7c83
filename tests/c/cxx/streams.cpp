// Format flags, and streams on strings, files and standard input.
#include <bitset>
#include <complex>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <iterator>
#include <memory>
#include <sstream>

using namespace std;

struct Point { int x, y; };
static ostream &operator<<(ostream &out, Point point) { return out << point.x << '/' << point.y; }

static void flags() {
  for (ios::fmtflags base : {ios::dec, ios::oct, ios::hex})
    for (ios::fmtflags notation : {ios::fmtflags(), ios::fmtflags(ios::fixed), ios::fmtflags(ios::scientific)})
      for (ios::fmtflags side : {ios::left, ios::right, ios::internal})
        for (auto more : {ios::fmtflags(), ios::showpos | ios::showpoint, ios::showbase | ios::uppercase | ios::boolalpha}) {
          cout.flags(base | notation | side | more);
          cout << setfill('_') << setw(9) << -42 << setw(9) << short(-3) << ' ' << 0 << ' ' << 255u << ' '
               << -(1LL << 40) << setw(14) << 1234.5 << ' ' << 1e-7f << setw(7) << true << setw(3) << 'c'
               << setw(4) << "ab" << setw(4) << string("cd") << '\n';
        }
  cout.copyfmt(ostringstream());
  cout << fixed << setw(60) << -1e40 << left << setw(60) << 1e40 << (ostringstream() << fixed << 1e40).str() << right;
  cout << hexfloat << 1.5 << defaultfloat << setprecision(3) << ' ' << 3.14159 << setw(14)
       << complex<double>(1.2345, -2) << ' ' << bitset<5>(6) << ' ' << Point{1, 2} << string_view(" v") << endl;
}

template <class T> static void read_as(const char *text, ios_base &(*base)(ios_base &) = dec) {
  istringstream in(text);
  T value = T(9);
  in >> base >> value;
  cout << value << ' ' << in.fail() << in.eof() << ' ';
  string rest;
  in.clear(), getline(in, rest);
  cout << rest << '|';
}

static void numbers() {
  for (auto text : {"", " 12x", "-7", "+", "x", "70000", "-2147483648", "99999999999999999999", "0x1F", "1.5e3,",
                    ".5", "1e", "1e999", "(1,2)"}) {
    read_as<short>(text), read_as<int>(text), read_as<int>(text, hex), read_as<unsigned>(text);
    read_as<long long>(text), read_as<float>(text), read_as<double>(text), read_as<bool>(text);
    cout << '\n';
  }
  read_as<complex<float>>("(1,2)z"), read_as<bool>("true", boolalpha);
}

static void strings() {
  stringstream both;
  both << "a,b,,c " << 5 << ' ' << Point{3, 4};
  for (string field; getline(both, field, ',');) cout << '[' << field << ']';
  both.clear(), both.seekg(2), both.seekp(0) << 'Z';
  cout << char(both.get()) << both.tellg() << both.str() << (ostringstream() << 8).str() << '\n';
  istringstream list("4 5 6");
  copy(istream_iterator<int>(list), istream_iterator<int>(), ostream_iterator<int>(cout, ";"));
  ostringstream caught;
  auto *usual = cout.rdbuf(caught.rdbuf());
  cout << "caught";
  cout.rdbuf(usual);
  cout << caught.str().size() << '\n';
  // The host hands a buffer its text in parts of 32 bytes.
  ostringstream wide;
  for (int width : {31, 32, 33, 64, 70})
    wide << setfill('.') << setw(width) << internal << -5 << setw(width) << left << "text" << 1 << setw(width) << 'c';
  cout << wide.str() << wide.width() << '\n';
}

static void files() {
  unique_ptr<ostream> out(new ofstream("streams.txt"));
  *out << "first line\n" << 7 << ' ' << 2.5 << '\n';
  out.reset();
  ofstream("streams.txt", ios::app) << "last";
  ifstream in(string("streams.txt"));
  char line[6];
  in.getline(line, sizeof line);
  cout << line << in.fail() << in.gcount();
  in.clear(), in.ignore(99, '\n');
  int whole;
  double part;
  in >> whole >> part >> ws;
  cout << whole + part << in.tellg() << char(in.peek()) << in.rdbuf();
  in.seekg(-3, ios::end).read(line, 5);
  cout << in.gcount() << in.eof() << !ifstream("missing.txt") << '\n';
  fstream both("streams.txt");
  both.get(), both.unget(), both.seekp(1) << "ir", both.seekg(0);
  cout << string(istreambuf_iterator<char>(both), {}) << '\n';
}

int main() {
  ios::sync_with_stdio(false), cin.tie(nullptr);
  flags(), numbers(), strings(), files();
  int sum = 0;
  for (int number; cin >> number;) sum += number;
  string word;
  cin.clear(), cin >> word;
  cout << sum << word << endl;
}
