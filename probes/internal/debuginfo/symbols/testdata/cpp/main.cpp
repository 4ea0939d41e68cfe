// Specs find the lines here by their comments.
#include <cstdio>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

volatile int state;

namespace shop {

template <typename T> class Shelf {
public:
  __attribute__((noinline)) void put(T item) {
    std::lock_guard<std::mutex> guard(mutex); // lock
    items.push_back(item);                    // put
  }

private:
  std::mutex mutex;
  std::vector<T> items;
};

namespace {
__attribute__((noinline)) void tidy() {
  state = 4; // tidy
  std::puts("tidy");
}
} // namespace

} // namespace shop

int main() {
  shop::Shelf<int>().put(1);
  shop::Shelf<std::string>().put("one");
  std::thread worker([] {
    state = 3; // lambda
    shop::tidy();
  });
  worker.join(); // join
}
