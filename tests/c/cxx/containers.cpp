// Containers, algorithms and smart pointers.
#include <algorithm>
#include <array>
#include <bitset>
#include <cstdio>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <queue>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>
#include <variant>
#include <vector>

template <class All> static void show(const char *name, const All &all) {
  std::printf("%s:", name);
  for (int element : all) std::printf(" %d", element);
  std::puts("");
}

struct Noisy {
  int number;
  explicit Noisy(int number) : number(number) {}
  ~Noisy() { std::printf("%d is gone\n", number); }
};

static void owners() {
  std::weak_ptr<Noisy> watcher;
  {
    auto first = std::make_shared<Noisy>(1), second = first;
    watcher = first;
    std::printf("%ld ", second.use_count());
    std::printf("%d\n", watcher.lock()->number);
    std::shared_ptr<Noisy> other = std::make_unique<Noisy>(2);
  }
  std::printf("%d %d\n", watcher.expired(), !watcher.lock());
}

static void strings() {
  std::string text = "one " + std::to_string(-12) + ' ' + std::to_string(2.5) + std::string(30, '.');
  text.replace(0, 3, "three").insert(5, "!").erase(text.rfind(' '), 2).append("end");
  std::string copy;
  copy = text;
  std::size_t used = 0;
  int number = std::stoi(" 0x1fz", &used, 16);
  std::printf("%s %d %d %g %lld\n", copy.c_str(), number, int(used), std::stod("1e3"), std::stoll("-9000000000"));
}

int main() {
  std::vector<int> numbers(40);
  for (int i = 0; i < 40; i++) numbers[i] = i * 17 % 23;
  std::set<int> distinct(numbers.begin(), numbers.begin() + 9);
  show("set", distinct);
  auto by_size = numbers, by_rest = numbers;
  std::sort(by_size.begin(), by_size.end());
  show("sort", by_size);
  std::sort(by_size.begin(), by_size.end(), std::greater<int>());
  show("greater", by_size);
  std::stable_sort(by_rest.begin(), by_rest.end(), [](int a, int b) { return a % 3 < b % 3; });
  show("stable", by_rest);

  std::map<std::string, int> counts;
  for (const char *word : {"b", "a", "b", "a word too long to lie in its string"}) counts[word]++;
  for (const auto &[word, count] : counts) std::printf("%s=%d\n", word.c_str(), count);
  std::unordered_map<int, int> squares;
  for (int i = 0; i < 50; i++) squares[i * 7] = i * i;
  squares.erase(14);
  std::printf("%d %d %d\n", int(squares.size()), squares.at(343), int(squares.count(14)));
  std::list<int> chain{3, 1, 2};
  chain.sort();
  show("list", chain);
  std::priority_queue<int> queue(numbers.begin(), numbers.end());

  std::function<int(int)> add = [step = queue.top()](int x) { return x + step; };
  std::optional<std::tuple<int, char>> pair = std::make_tuple(add(1), 'x');
  std::variant<int, float> either = 2.5f;
  std::array<int, 3> three;
  std::iota(three.begin(), three.end(), std::get<0>(*pair) + either.index() + std::bitset<9>(77).count());
  show("array", three);
  owners();
  strings();
}
