// Random numbers, complex numbers, clocks and math.
#include <chrono>
#include <cmath>
#include <complex>
#include <cstdio>
#include <limits>
#include <random>
#include <valarray>

int main(int count, char **) {
  // The standard fixes what engines give, and not what distributions make of that.
  std::mt19937 twister(7);
  std::minstd_rand small(7);
  twister.discard(700);
  std::printf("%lu %lu\n", (unsigned long)twister(), (unsigned long)small());
  std::random_device device;
  std::uniform_int_distribution<int> die(1, 6);
  std::normal_distribution<float> normal(10, 1);
  int faces = 0, ones = 0;
  float sum = 0;
  for (int i = 0; i < 200; i++) faces |= 1 << die(small), sum += normal(twister), ones += device() & 1;
  std::printf("%x %.0f %d\n", faces, sum / 200, ones > 50 && ones < 150);

  std::complex<double> z(count, 2), w = std::exp(z / std::complex<double>(9, -4)) * std::conj(z);
  std::printf("%.6f %.6f %.6f\n", w.real(), w.imag(), std::abs(z));
  std::printf("%.6Lf %.4f %d %g\n", std::hypot((long double)count, 2.0L), std::pow(1.5f, count),
              std::isnan(std::numeric_limits<float>::quiet_NaN()), std::scalbn(1.0, count));
  for (volatile float x : {-0.25f, 2.25f, 2.5f, 3e9f})
    std::printf("%u %u %u ", unsigned(std::ceil(x)), unsigned(std::round(x)), unsigned(std::rint(x)));
  std::valarray<int> all{1, 2, count};
  std::printf("%d\n", (all * all).sum());

  using namespace std::chrono;
  auto start = steady_clock::now();
  bool has_date = system_clock::to_time_t(system_clock::now()) > 0;
  std::printf("%d %d %g\n", has_date, steady_clock::now() > start, duration<double>(1500ms + 1min).count());
}
