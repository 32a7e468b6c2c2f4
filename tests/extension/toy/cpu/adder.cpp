#include "toy/adder.hpp"

namespace assay::toy {
namespace {

class Loop final : public Adder {
 public:
  std::string method() const override { return "loop"; }
  double sum(int n) const override {
    double total = 0;
    for (int i = 1; i <= n; ++i) total += i;
    return total;
  }
};

}  // namespace

extern "C" const decltype(make_adder)::Factory assay_cpu_toy_adder =
    [](Device& /*device*/) -> decltype(make_adder)::Made { return std::make_unique<Loop>(); };

}  // namespace assay::toy
