// Prints the same here as with the host's own C++ library.
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <complex>
#include <cstdint>
#include <iomanip>
#include <iostream>
#include <limits>
#include <numeric>
#include <string>
#include <vector>

struct Shape {
  virtual int sides() const = 0;
  virtual ~Shape() { std::cout << "gone" << std::endl; }
};
struct Square : Shape {
  int sides() const override { return 4; }
};

static Square lasting;

int main() {
  std::vector<int> numbers{5, 3, 8};
  for (int i = 0; i < 4; i++) numbers.push_back(numbers[i] * 2);
  numbers.erase(numbers.begin() + 1);
  std::sort(numbers.begin(), numbers.end(), [](int a, int b) { return a > b; });
  for (int number : numbers) std::cout << std::setw(4) << std::setfill('.') << number;
  std::string text = " sum=" + std::to_string(std::accumulate(numbers.begin(), numbers.end(), 0));
  std::cout << text.substr(0, text.find('=')) << text << '\n';

  Shape *shape = new Square;
  std::array<std::complex<float>, 1> z{{{1, 2}}};
  std::cout << shape->sides() << ' ' << std::hex << 255u << std::dec << ' ' << std::fixed
            << std::setprecision(2) << (z[0] * z[0]).real() << ' ' << std::sqrt(2.0f) << ' '
            << std::numeric_limits<std::int64_t>::min() << ' '
            << std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::microseconds(2500)).count()
            << std::endl;
  delete shape;
}
