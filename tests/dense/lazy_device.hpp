#pragma once

#include <cstring>
#include <deque>
#include <functional>
#include <memory>
#include <random>

#include "benchmarks/dense/cpu/cpu_kernels.hpp"
#include "platform/backend/cpu/cpu_device.hpp"

// A mock GPU whose streams run in a random order, constrained only by their waits. A missing wait
// then gives a wrong answer.

namespace assay::test {

/// The threads that do the mock GPU's work.
inline ThreadTeam& lazy_team() {
  static ThreadTeam team;
  return team;
}

class LazyStream final : public Stream {
 public:
  /// `on_queue` is called after each piece of work is queued.
  explicit LazyStream(std::function<void()> on_queue) : on_queue_(std::move(on_queue)) {}

  /// A stream's queued work. Events and other streams may hold it after the stream is destroyed.
  struct Backlog {
    std::deque<std::function<void()>> waiting;
    std::size_t started = 0;

    std::size_t end() const { return started + waiting.size(); }
    void run_to(std::size_t point) {
      while (started < point) {
        const std::function<void()> work = std::move(waiting.front());
        waiting.pop_front();
        ++started;
        work();
      }
    }
  };
  const std::shared_ptr<Backlog> backlog = std::make_shared<Backlog>();

  void queue(std::function<void()> work) {
    backlog->waiting.push_back(std::move(work));
    on_queue_();
  }
  std::function<void()> wait_for_present_work() const {
    return [mine = backlog, point = backlog->end()] { mine->run_to(point); };
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    queue([=] { std::memcpy(to, from, bytes); });
  }
  void wait_for(Stream& other) override {
    queue(dynamic_cast<LazyStream&>(other).wait_for_present_work());
  }
  void synchronize() override { backlog->run_to(backlog->end()); }

 private:
  std::function<void()> on_queue_;
};

class LazyEvent final : public Event {
 public:
  void record(Stream& stream) override {
    wait_ = dynamic_cast<LazyStream&>(stream).wait_for_present_work();
  }
  void hold(Stream& stream) override { dynamic_cast<LazyStream&>(stream).queue(wait_); }
  double age_s() override { return 0; }

 private:
  std::function<void()> wait_ = [] {};
};

class LazyDevice final : public Device {
 public:
  /// Each stream either runs its work as late as possible, or runs ahead at random moments.
  explicit LazyDevice(unsigned seed) : random_(seed) {}

  bool has_host_memory() const override { return false; }
  bool works_in_background() const override { return true; }
  Stream& stream() override { return stream_; }
  Stream& side_stream() override { return stream_; }
  std::unique_ptr<Stream> make_stream(Priority /*priority*/) override {
    auto stream = std::make_unique<LazyStream>([this] {
      for (const auto& backlog : eager_) {
        if (random_() % 3 == 0) backlog->run_to(backlog->end());
      }
    });
    if (random_() % 2 == 0) eager_.push_back(stream->backlog);
    return stream;
  }
  std::unique_ptr<Event> make_event() override { return std::make_unique<LazyEvent>(); }
  std::unique_ptr<Timeline> make_timeline(Stream& stream, int slots) override {
    return cpu_->make_timeline(stream, slots);
  }

 private:
  void* do_allocate(std::size_t bytes, Memory memory) override {
    return std::memset(cpu_->allocate(bytes, memory), 0xff, bytes);  // Fills with NaNs.
  }
  void do_release(void* pointer, std::size_t bytes, Memory memory) noexcept override {
    cpu_->release(pointer, bytes, memory);
  }

  std::unique_ptr<Device> cpu_ = make_cpu_device();
  std::mt19937 random_;
  std::vector<std::shared_ptr<LazyStream::Backlog>> eager_;
  LazyStream stream_{[] {}};
};

/// Implements an interface by queueing calls to the CPU's implementation on a LazyStream.
template <class Interface>
class Lazy : public Interface {
 public:
  Lazy(Stream& stream, std::shared_ptr<Interface> cpu)
      : stream_(dynamic_cast<LazyStream&>(stream)), cpu_(std::move(cpu)) {}

 protected:
  template <class Work>
  void later(const Work& work) {
    stream_.queue([work, cpu = cpu_] { work(*cpu); });
  }
  void finish() { stream_.synchronize(); }

 private:
  LazyStream& stream_;
  std::shared_ptr<Interface> cpu_;
};

template <class T>
class LazyKernels final : public Lazy<dense::MatrixKernels<T>> {
 public:
  using View = dense::Matrix<T>;
  using Lazy<dense::MatrixKernels<T>>::Lazy;

  static std::unique_ptr<dense::MatrixKernels<T>> make(Device& /*device*/, Stream& stream) {
    return std::make_unique<LazyKernels>(stream, dense::make_cpu_kernels<T>(lazy_team()));
  }

  std::map<std::string, std::string> libraries() const override { return {}; }
  void generate(const dense::Entries& entries, const View& a) override {
    this->later([=](auto& k) { k.generate(entries, a); });
  }
  void sum_generated(const dense::Entries& entries, int rows, int columns, const double* x,
                     double* ax, double* magnitudes) override {
    this->later([=](auto& k) { k.sum_generated(entries, rows, columns, x, ax, magnitudes); });
  }
  void fill(const View& a, T value) override {
    this->later([=](auto& k) { k.fill(a, value); });
  }
  void copy(const View& from, const View& to) override {
    this->later([=](auto& k) { k.copy(from, to); });
  }
  void copy_rows(const View& from, const int* from_rows, const View& to, const int* to_rows,
                 int count) override {
    this->later([=](auto& k) { k.copy_rows(from, from_rows, to, to_rows, count); });
  }
  void multiply(const View& c, T alpha, const View& a, const View& b, T beta) override {
    this->later([=](auto& k) { k.multiply(c, alpha, a, b, beta); });
  }
  void subtract_gemv(T* y, const View& a, const T* x) override {
    this->later([=](auto& k) { k.subtract_gemv(y, a, x); });
  }
  void solve_unit_lower(const View& l, const View& b) override {
    this->later([=](auto& k) { k.solve_unit_lower(l, b); });
  }
  void solve_upper(const View& u, T* x) override {
    this->later([=](auto& k) { k.solve_upper(u, x); });
  }
};

class LazyPivoting final : public Lazy<dense::Pivoting<double>> {
 public:
  using Lazy::Lazy;

  static std::unique_ptr<dense::Pivoting<double>> make(Device& /*device*/, Stream& stream) {
    return std::make_unique<LazyPivoting>(stream, dense::make_cpu_pivoting(lazy_team()));
  }

  /// The width varies between ranks, to test that they agree on one.
  int sub_panel_width(int rows, bool /*has_all_reduce*/) const override { return 3 + rows % 2; }
  int strip_width(int panel_width) const override { return std::min(panel_width, 5); }
  void factor_sub_panel(const dense::SubPanel<double>& sub_panel,
                        const dense::PivotAllReduce<double>& all_reduce) override {
    later([=](auto& k) { k.factor_sub_panel(sub_panel, all_reduce); });
    if (all_reduce) finish();
  }
};

}  // namespace assay::test
