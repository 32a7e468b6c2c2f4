#include "benchmarks/memtest/tester.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/stopwatch.hpp"
#include "benchmarks/memtest/host_memory.hpp"

namespace assay::memtest {

Tester::Tester(Device& device, std::unique_ptr<Sweeper> sweeper, std::int64_t max_slices)
    : device_(device),
      sweeper_(std::move(sweeper)),
      reports_(device, std::vector<Report>(max_slices)) {}

// NOLINTNEXTLINE(readability-non-const-parameter)
void Tester::add_slice(Word* words, std::int64_t count) {
  const Slice slice{words, count, outcome_.bytes / sizeof(Word), reports_.data() + slices_.size()};
  sweeper_->run({.written = own_address_pattern}, {&slice, 1});
  slices_.push_back(slice);
  outcome_.bytes += count * std::int64_t{sizeof(Word)};
}

void Tester::run(const Step& step) {
  std::vector<Slice> ordered = slices_;
  if (step.sweep.descends != 0) std::ranges::reverse(ordered);
  const Stopwatch clock;
  sweeper_->run(step.sweep, ordered);
  outcome_.sweep_s += clock.elapsed_s();
  ++outcome_.sweeps;
  const std::vector<Report> reports = take_reports();
  for (std::size_t i = 0; i < slices_.size(); ++i) note(step, slices_[i], reports[i]);
}

void Tester::inject_fault(Test test) {
  const auto number = static_cast<std::int64_t>(test);
  const Slice& slice = slices_[slices_.size() * number / test_names.size()];
  Word* const word = slice.words + slice.count / 2 + number;
  flip_bits(device_, reinterpret_cast<std::byte*>(word) + 2 * number, 0x20);
}

void Tester::prove_detection() {
  for (const Slice& slice : slices_) flip_bits(device_, slice.words + slice.count - 1, 0xff);
  sweeper_->run({own_address_pattern, own_address_pattern, 1, 0}, slices_);
  if (std::ranges::any_of(take_reports(), [](const Report& r) { return r.wrong_words == 0; })) {
    throw EnvironmentError("the device did not find an error that was injected to test it");
  }
}

std::vector<Report> Tester::take_reports() {
  std::vector<Report> reports = download(device_, reports_.data(), std::ssize(slices_));
  upload(device_, std::vector<Report>(reports.size()), reports_.data());
  return reports;
}

void Tester::note(const Step& step, const Slice& slice, const Report& report) {
  outcome_.wrong_words[static_cast<int>(step.test)] += report.wrong_words;
  outcome_.wrong_bits |= Word{report.wrong_high_bits} << 32 | report.wrong_low_bits;
  std::vector<WrongWord> words(
      report.words, report.words + std::min<unsigned>(report.wrong_words, max_reported_words));
  std::ranges::sort(words, {}, &WrongWord::index);
  std::vector<Failure>& failures = outcome_.failures;
  for (const WrongWord& word : words) {
    const auto is_same = [&](const Failure& known) { return known.word.index == word.index; };
    if (failures.size() == Outcome::max_failures || std::ranges::any_of(failures, is_same))
      continue;
    failures.push_back({step.test, step.pass, word});
    if (!device_.has_host_memory()) continue;
    failures.back().physical_address =
        physical_address_of(slice.words + (word.index - slice.first_index));
  }
}

}  // namespace assay::memtest
