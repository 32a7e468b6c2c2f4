#include <gmock/gmock.h>

#include <random>

#include "base/errors.hpp"
#include "formats/hpcg_dat.hpp"
#include "formats/hpl_dat.hpp"

namespace assay {
namespace {

using DatSides = std::array<int, 3>;

HpcgDat parse(const std::string& body) { return parse_hpcg_dat("title\n2 title\n" + body, "f"); }

TEST(HpcgDat, ReadsFilesAsPeopleSaveThem) {
  for (const char* text : {
           "a\nb\n32 24 16\n1200\n",
           "a\nb\n32 24 16\n1200",
           "\n\n32 24 16\n1200\n",
           "a\r\nb\r\n32 24 16\r\n1200\r\n",
           "a\rb\r32 24 16\r1200\r",
           "\uFEFFa\nb\n32 24 16\n1200\n",
           "a\nb\n\t32\t24   16 \n  1200\t\n\n\n",
           "a\nb\n32\u00A024\u00A016\n1200\u00A0\n",
           "a\nb\n32 24 16// size\n1200 # seconds\n",
           "a\nb\n32 24 16 nx ny nz\n1200 seconds\nnotes on this run\n",
           "a\nb\n# size\n32 24 16 8\n\n1200 60\n",
           "a\nb\n32\n24\n16\n1200.0\n0 0 0\n",
       }) {
    SCOPED_TRACE(text);
    const HpcgDat dat = parse_hpcg_dat(text, "f");
    EXPECT_EQ(dat.local, (DatSides{32, 24, 16}));
    EXPECT_EQ(dat.time_s, 1200);
    EXPECT_EQ(dat.grid, std::nullopt);
  }
}

TEST(HpcgDat, ReadsTheGridAndChangesNothing) {
  const HpcgDat dat = parse("4 4 4\n0\n2 3 1 grid\n");
  EXPECT_EQ(dat.local, (DatSides{4, 4, 4}));
  EXPECT_EQ(dat.time_s, 0);
  EXPECT_EQ(dat.grid, (DatSides{2, 3, 1}));
}

TEST(HpcgDat, NamesTheLineOfAMistake) {
  for (const auto& [body, line] :
       std::vector<std::pair<std::string, int>>{{"", 3},
                                                {"{{ SIZE }}\n{{ TIME }}\n", 3},
                                                {"32 32\n60\n", 3},
                                                {"32\n60\n", 3},
                                                {"32 32 32.5\n60\n", 3},
                                                {"32 32 99999999999\n60\n", 3},
                                                {"32 32 32\n", 4},
                                                {"32 32 32\n$TIME\n", 4},
                                                {"32 32 32\n1,800\n", 4},
                                                {"32 32 32\n-5\n", 4},
                                                {"32 32 32\nnan\n", 4},
                                                {"32 32 32\n60\n2 2\n", 5},
                                                {"32 32 32\n60\n2x2x1\n", 5},
                                                {"32 32 32\n60\n2 0 1\n", 5},
                                                {"32 32 32\n60\n\n${GRID}\n", 6}}) {
    const std::string& text = body;
    EXPECT_THAT([&] { parse(text); }, testing::ThrowsMessage<InputError>(testing::StartsWith(
                                          "f, line " + std::to_string(line) + ":")))
        << body;
  }
}

using Lines = std::vector<std::vector<std::string>>;

/// The values on each line of an HPL.dat, from the third line on.
Lines hpl_lines(const HplDat& dat) {
  const auto words = [](const auto& values, auto part) {
    std::vector<std::string> line(values.size());
    std::transform(values.begin(), values.end(), line.begin(),
                   [&](const auto& value) { return std::to_string(part(value)); });
    return line;
  };
  const auto count = [](const auto& values) { return std::vector{std::to_string(values.size())}; };
  return {{dat.output_file},
          {"7"},
          count(dat.ns),
          words(dat.ns, std::identity()),
          count(dat.nbs),
          words(dat.nbs, std::identity()),
          {dat.is_column_major ? "1" : "0"},
          count(dat.grids),
          words(dat.grids, [](auto grid) { return grid[0]; }),
          words(dat.grids, [](auto grid) { return grid[1]; }),
          {std::to_string(dat.threshold)},
          {"2"},
          {"2", "0"},
          {"1"},
          {"4"},
          {"1"},
          {"2"},
          {"1"},
          {"1"},
          {"1"},
          {"3"},
          {"1"},
          {"0"}};
}

/// Renders the file in one of the many ways in which editors and users save it.
std::string saved(const Lines& lines, std::mt19937& random) {
  const auto any = [&](std::vector<std::string> choices) {
    return choices[random() % choices.size()];
  };
  const std::string end = any({"\n", "\r\n", "\r"});
  std::string text =
      any({"", "\uFEFF"}) + "HPLinpack benchmark input file" + end + any({"", "2 title"});
  for (const auto& line : lines) {
    text += end + any({"", "", " \t"});
    for (const std::string& word : line) text += word + any({" ", "\t", "    ", "\u00A0 "});
    text += any({"", "# of things (1 or 2)", "Ns 40 50", "77 88 surplus", "! note"});
  }
  return text + any({"", end, end + "2 SWAP" + end + "anything"});
}

HplDat random_dat(std::mt19937& random) {
  HplDat dat{.output_file = "runs//HPL#1.out",
             .is_column_major = random() % 2 == 0,
             .threshold = static_cast<double>(random() % 40) - 8};
  const auto value = [&](int most) { return static_cast<int>(1 + random() % most); };
  for (int left = value(20); left > 0; --left) dat.ns.push_back(value(9'000'000));
  for (int left = value(20); left > 0; --left) dat.nbs.push_back(value(4096));
  for (int left = value(20); left > 0; --left) dat.grids.push_back({value(100), value(100)});
  return dat;
}

TEST(HplDat, ReadsAnyValuesHoweverTheyAreSaved) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 500; ++trial) {
    const Lines lines = hpl_lines(random_dat(random));
    const std::string text = saved(lines, random);
    const HplDat dat = parse_hpl_dat(text, "f");
    ASSERT_EQ(hpl_lines(dat), lines) << text;
    ASSERT_EQ(dat.device, HplDat::Device::standard_error);
    ASSERT_EQ(dat.variant, "03C2R4");
  }
}

TEST(HplDat, NamesTheLineOfAnyMistake) {
  std::mt19937 random(2);
  const Lines good = hpl_lines(random_dat(random));
  for (std::size_t line = 1; line < good.size(); ++line) {
    const auto names_the_line = testing::ThrowsMessage<InputError>(
        testing::StartsWith("f, line " + std::to_string(line + 3) + ":"));
    for (const char* word : {"{{N}}", "$N", "1,000", "nan"}) {
      Lines lines = good;
      lines[line].back() = word;
      EXPECT_THAT([&] { parse_hpl_dat(saved(lines, random), "f"); }, names_the_line) << word;
    }
    std::string cut = "title\ntitle\n";
    for (std::size_t kept = 0; kept < line; ++kept) {
      for (const std::string& word : good[kept]) cut += word + ' ';
      cut += '\n';
    }
    EXPECT_THAT([&] { parse_hpl_dat(cut, "f"); }, names_the_line);
  }
}

}  // namespace
}  // namespace assay
