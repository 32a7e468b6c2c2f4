#include "toy/adder.hpp"

namespace assay::toy {
namespace {

class Formula final : public Adder {
 public:
  std::string method() const override { return "formula"; }
  double sum(int n) const override { return 0.5 * n * (n + 1); }
};

}  // namespace

extern "C" const decltype(make_adder)::Factory assay_fake_toy_adder =
    [](Device& /*device*/) -> decltype(make_adder)::Made { return std::make_unique<Formula>(); };

}  // namespace assay::toy
