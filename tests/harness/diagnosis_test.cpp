#include "harness/diagnosis.hpp"

#include <gmock/gmock.h>

#include "harness/recording/conditions.hpp"
#include "platform/machine/cpu_speed.hpp"
#include "support.hpp"

// All records in this file are made up.

namespace assay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Basis = Expectation::Basis;

constexpr const char* h100_name = "NVIDIA H100 80GB HBM3";

const HardwareTable& built_in_table() {
  static const HardwareTable table;
  return table;
}

Json with_changes(Json record, const char* changes) {
  record.merge_patch(Json::parse(changes));
  return record;
}

Json run_on_gpus(const char* changes, const std::string& name = h100_name, int count = 1) {
  Json record = Json::parse(R"({"status": "passed", "score": {"value": 1, "unit": "GFLOP/s"},
      "implementation": {"backend": "cuda", "transport": "nccl"},
      "machine": {"hosts": [{"name": "n1"}]}, "decomposition": {"nodes": 1}})");
  for (int i = 0; i < count; ++i) {
    record["machine"]["gpus"].push_back(
        {{"host", "n1"}, {"name", name}, {"uuid", "GPU-" + std::to_string(i)}});
  }
  record["decomposition"]["ranks"] = count;
  return with_changes(record, changes);
}

/// 64 cores at 2 GHz with AVX-512, whose FP64 peak is 4096 GFLOP/s.
Json run_on_cpus(const char* changes, const char* host_changes = "{}") {
  Json record = Json::parse(R"({"status": "passed", "score": {"value": 1, "unit": "GFLOP/s"},
      "implementation": {"backend": "cpu"}, "conditions": {"cores": 64},
      "decomposition": {"nodes": 1, "ranks": 2, "threads_per_rank": 32}})");
  record["machine"]["hosts"].push_back(with_changes(
      Json::parse(R"({"name": "n1", "cpu_model": "Xeon", "cpu_id": "GenuineIntel-6-8F", "cores": 64,
          "sockets": 2, "instruction_set": "avx512", "clock_mhz": 2000, "is_virtual": false})"),
      host_changes));
  return with_changes(record, changes);
}

constexpr const char* fp64_burn =
    R"({"benchmark": "burn", "problem": {"n": 12288, "precision": "fp64"}, "parameters": {"time_s": 60}})";
constexpr const char* large_hpl = R"({"benchmark": "hpl", "problem": {"n": 92160, "nb": 3072}})";
constexpr const char* large_stream =
    R"({"benchmark": "stream", "problem": {"n": 268435456, "cache_bytes": 5e7}})";
constexpr const char* large_hpcg =
    R"({"benchmark": "hpcg", "problem": {"local": [256, 256, 256]}})";

Expectation expected_of(const Json& record, const HardwareTable& table = built_in_table()) {
  return Expectations(record, table).of_score();
}

std::vector<std::string> causes_at(Json record, double score) {
  record["score"]["value"] = score;
  const Json diagnosis = diagnose(record, built_in_table());
  std::vector<std::string> kinds;
  for (const Json& cause : diagnosis["causes"]) kinds.push_back(cause["kind"]);
  return kinds;
}

TEST(HardwareTable, MatchesWholeNamesOnly) {
  const auto name_of = [](const char* name, double units = no_figure) {
    const GpuModel* model = built_in_table().gpu(name, units);
    return model != nullptr ? model->name : "";
  };
  EXPECT_EQ(name_of("A100-SXM4-40GB"), "A100 SXM 40 GB");
  EXPECT_EQ(name_of("NVIDIA Tesla V100-SXM2-16GB"), "V100 SXM2 16 GB");
  EXPECT_EQ(name_of("AMD Instinct MI250X/MI250", 110), "MI250X, one of two dies");
  EXPECT_EQ(name_of("AMD Instinct MI250X / MI250", 104), "MI250, one of two dies");
  EXPECT_EQ(name_of("AMD Instinct MI300X", 304), "MI300X");
  EXPECT_EQ(name_of("AMD Instinct MI300X", 38), "");
  for (const char* other : {"NVIDIA RTX A1000", "NVIDIA H100", "NVIDIA L40S-12Q", "NVIDIA H20",
                            "NVIDIA A100-SXM4-40GB MIG 1g.5gb", ""}) {
    EXPECT_EQ(name_of(other), "") << other;
  }
}

TEST(HardwareTable, ASiteChangesAndAddsModels) {
  const test::Scratch folder;
  folder.write("site.json", R"({"gpus": [
      {"name": "H100 SXM", "power_w": 500, "driver_names": ["H100 OEM"], "measured": [
        {"benchmark": "burn", "precision": "fp64", "rates": [[12288, 45000]], "floor_share": 0.9}]},
      {"name": "Mine", "driver_names": ["Acme 9"], "peak_tflop_per_s": {"fp64": 33.5}}]})");
  const HardwareTable table(folder.path() / "site.json");
  EXPECT_EQ(table.gpu("h100 oem"), table.gpu(h100_name));
  EXPECT_EQ(table.gpu(h100_name)->power_w, 500);
  EXPECT_DOUBLE_EQ(expected_of(run_on_gpus(fp64_burn), table).floor, 40500);
  EXPECT_DOUBLE_EQ(expected_of(run_on_gpus(large_hpl), table).rate, 51300);
  EXPECT_DOUBLE_EQ(expected_of(run_on_gpus(fp64_burn, "Acme 9"), table).rate, 55800.0 / 2);
  EXPECT_THAT(expected_of(run_on_gpus(large_stream, "Acme 9"), table).why_no_floor,
              HasSubstr("no memory bandwidth"));
}

TEST(Expectations, FloorsPassPublishedRatesAndFailAGpuThatIsThirtyPercentSlow) {
  struct Case {
    const char* run;
    const char* gpu;
    double sound_rate;
    Basis basis;
  };
  for (const auto& [run, gpu, sound_rate, basis] :
       {Case{fp64_burn, h100_name, 53100, Basis::measured},
        {large_hpl, h100_name, 47200, Basis::measured},
        {large_hpcg, h100_name, 692, Basis::measured},
        {large_stream, h100_name, 3127, Basis::measured},
        {large_hpcg, "NVIDIA H200", 902, Basis::derived},
        {fp64_burn, "NVIDIA A100-SXM4-80GB", 17000, Basis::derived},
        {large_stream, "NVIDIA A100-SXM4-40GB", 1358, Basis::derived},
        {large_stream, "NVIDIA GH200 480GB", 3783, Basis::derived},
        {large_stream, "Tesla V100-SXM2-32GB", 788, Basis::derived}}) {
    const Expectation expected = expected_of(run_on_gpus(run, gpu));
    EXPECT_EQ(expected.basis, basis) << gpu << run;
    EXPECT_LT(expected.floor, 0.9 * sound_rate) << gpu << run;
    EXPECT_GT(expected.floor, 0.7 * sound_rate) << gpu << run;
  }
}

TEST(Expectations, WhatCannotBeJudgedHasNoFloorAndSaysWhy) {
  for (const auto& [run, changes, reason] :
       {std::tuple{large_hpl, R"({"problem": {"n": 8192, "nb": 512}})", "too small to judge"},
        {large_hpl, R"({"problem": {"n": 100}})", "too small to judge"},
        {large_hpl, R"({"problem": {"n": null}})", "does not give its problem size"},
        {large_hpl, R"({"problem": {"nb": 192}})", "NB = 192"},
        {large_hpl, R"({"problem": {"n": 16384, "nb": 4096}})", "so large"},
        {large_hpl, R"({"problem": {"nb": 1025}})", "multiple of 16"},
        {large_hpl, R"({"implementation": {"kernels": "library"}})", "library"},
        {large_hpl, R"({"parameters": {"emulation_bits": 55}})", "emulated"},
        {large_hpl, R"({"decomposition": {"ranks_per_gpu": 2}})", "take turns"},
        {large_hpl, R"({"run": {"source": {}}})", "another program"},
        {large_hpcg, R"({"parameters": {"shortcuts": "none"}})", "--shortcuts"},
        {large_hpcg, R"({"implementation": {"backend": "cuda+cpu"}})", "mixes"},
        {large_stream, R"({"problem": {"n": 1000}})", "cache"},
        {fp64_burn, R"({"parameters": {"duty": 0.5}})", "--duty"},
        {fp64_burn, R"({"parameters": {"time_s": 0}})", "too short"},
        {fp64_burn, R"({"implementation": {"backend": "opencl"}})", "not been measured"},
        {fp64_burn, R"({"machine": {"gpus": [{"name": "Acme 9"}]}})", "'Acme 9' is not in"},
        {fp64_burn, R"({"machine": {"gpus": [{"name": "NVIDIA H200", "uuid": "MIG-1"}]}})",
         "partition"},
        {fp64_burn, R"({"machine": 7, "problem": [], "decomposition": "?"})", "does not name"}}) {
    const Expectation expected = expected_of(with_changes(run_on_gpus(run), changes));
    EXPECT_FALSE(expected.has_floor()) << changes;
    EXPECT_THAT(expected.why_no_floor, HasSubstr(reason));
  }
}

TEST(Expectations, SeveralGpusAddUpOrWaitForTheSlowest) {
  Json burn = run_on_gpus(fp64_burn, h100_name, 2);
  burn["machine"]["gpus"][1]["name"] = "NVIDIA A100-SXM4-80GB";
  const Expectations mixed(burn, built_in_table());
  const double a100 = mixed.of_device("n1", "GPU-1").rate;
  EXPECT_NEAR(a100, 17800, 100);
  EXPECT_DOUBLE_EQ(mixed.of_score().rate, 55800 + a100);
  EXPECT_EQ(mixed.of_score().basis, Basis::derived);

  const Json hpl =
      with_changes(run_on_gpus(large_hpl, h100_name, 4), R"({"problem": {"n": 184320}})");
  EXPECT_DOUBLE_EQ(expected_of(hpl).rate, 4 * 0.9 * 51300);
  EXPECT_LT(expected_of(hpl).floor, 4 * 42400);
  EXPECT_FALSE(expected_of(with_changes(hpl, R"({"decomposition": {"nodes": 2}})")).has_floor());
}

TEST(Expectations, SmallJobsOnSeveralGpusLieInThePredictedRanges) {
  struct Job {
    const char* run;
    int nodes;
    double low;
    double high;
  };
  // The first-job table of docs/predictions.md.
  for (const auto& [run, nodes, low, high] : {
           Job{large_hpcg, 1, 638, 679},
           {large_hpcg, 2, 583, 671},
           {R"({"benchmark": "hpl", "problem": {"n": 92160, "nb": 1024}})", 1, 28.9e3, 31.3e3},
           {R"({"benchmark": "hpl", "problem": {"n": 131072, "nb": 1024}})", 2, 24.5e3, 28.6e3},
           {R"({"benchmark": "hpl-mxp", "problem": {"n": 139264, "precision": "bf16"}})", 1, 342e3,
            375e3},
           {R"({"benchmark": "hpl-mxp", "problem": {"n": 196608, "precision": "bf16"}})", 2, 268e3,
            298e3},
       }) {
    Json record = run_on_gpus(run, h100_name, 8 * nodes);
    record["decomposition"]["nodes"] = nodes;
    const double rate = expected_of(record).rate / (8 * nodes);
    EXPECT_GT(rate, low) << run;
    EXPECT_LT(rate, high) << run;
  }
}

TEST(Expectations, HpcgsExtraIterationsAreNoFaultOfTheHardware) {
  const char* extra = R"({"validation": {"reference_iterations": 50, "optimized_iterations": 58}})";
  EXPECT_NEAR(expected_of(with_changes(run_on_gpus(large_hpcg), extra)).rate, 719.0 * 50 / 58,
              0.01);
}

TEST(Expectations, AnEarlierVersionsSmallHplMxpIsNoFaultOfTheHardware) {
  for (const auto& [n, rate] : {std::pair{30001, 175e3}, {32768, 228e3}, {50000, 344e3}}) {
    Json run = with_changes(run_on_gpus(large_hpl), R"({"benchmark": "hpl-mxp",
        "parameters": {"precision": "fp16"}, "problem": {"precision": "fp16", "nb": 4096}})");
    run["problem"]["n"] = n;
    const Expectation expected = expected_of(run);
    EXPECT_EQ(expected.basis, Basis::measured);
    EXPECT_FALSE(expected.floor > rate) << n;
  }
}

TEST(Expectations, AHostLinkWithHalfItsLanesIsBelowTheFloor) {
  Json links = run_on_gpus(
      R"({"benchmark": "links", "score": {"test": "host"}, "parameters": {"max_bytes": 268435456}})");
  EXPECT_GT(expected_of(links).floor, 55.4 / 2);
  EXPECT_LT(expected_of(links).floor, 38);
  links["machine"]["gpus"][0]["pcie_generation"] = 4;
  EXPECT_LT(expected_of(links).floor, 21);
}

TEST(Expectations, LinksBetweenNodesFollowTheFastestActivePorts) {
  Json links = run_on_cpus(R"({"benchmark": "links", "score": {"test": "all_reduce"},
      "decomposition": {"nodes": 2, "ranks": 8}, "telemetry": {"ports": [
        {"host": "n1", "rate_gbit_per_s": 100}, {"host": "n1", "rate_gbit_per_s": 400},
        {"host": "n1", "rate_gbit_per_s": 400}, {"host": "n1"}, {"host": "n2", "rate_gbit_per_s": 400}]}})");
  EXPECT_DOUBLE_EQ(expected_of(links).rate, 76);
  links["score"]["test"] = "pair";
  EXPECT_DOUBLE_EQ(expected_of(links).rate, 38);
  EXPECT_FALSE(expected_of(links).has_floor());
}

TEST(Expectations, ACpusPeakFollowsItsCoresClockAndFmaUnits) {
  for (const auto& [host, peak] :
       {std::pair{"{}", 4096},
        {R"({"instruction_set": "avx2"})", 2048},
        {R"({"cores": 32})", 2048},
        {R"({"cpu_id": "GenuineIntel-6-55", "cpu_model": "Xeon Gold 6148 CPU"})", 4096},
        {R"({"cpu_id": "GenuineIntel-6-55", "cpu_model": "Xeon Gold 5218 CPU"})", 2048},
        {R"({"cpu_id": "GenuineIntel-6-55", "cpu_model": "Xeon Gold 5222 CPU"})", 4096},
        {R"({"cpu_id": "AuthenticAMD-23-1", "instruction_set": "avx2"})", 1024},
        {R"({"cpu_id": "AuthenticAMD-25-11"})", 2048},
        {R"({"cpu_id": "AuthenticAMD-26-2"})", 4096},
        {R"({"cpu_id": "0x41-0xd4f", "instruction_set": "neon"})", 2048}}) {
    EXPECT_DOUBLE_EQ(peak_gflop_per_s(run_on_cpus(large_hpl, host), built_in_table()), peak)
        << host;
  }
  const Json unknown_core = run_on_cpus(fp64_burn, R"({"cpu_id": "Acme-1-1"})");
  EXPECT_TRUE(std::isnan(peak_gflop_per_s(unknown_core, built_in_table())));
  EXPECT_TRUE(expected_of(unknown_core).is_model_unknown);
  EXPECT_FALSE(expected_of(unknown_core).has_floor());
}

TEST(Expectations, ACpusFloorIgnoresTheMeasuredClock) {
  const Json burn = run_on_cpus(fp64_burn);
  const Expectation boosted =
      expected_of(with_changes(burn, R"({"conditions": {"clock_mhz": 3000}})"));
  const Expectation throttled =
      expected_of(with_changes(burn, R"({"conditions": {"clock_mhz": 800}})"));
  EXPECT_DOUBLE_EQ(boosted.rate, 1.25 * throttled.rate);
  EXPECT_DOUBLE_EQ(boosted.floor, 2048);
  EXPECT_DOUBLE_EQ(throttled.floor, 2048);
  EXPECT_DOUBLE_EQ(Expectations(burn, built_in_table()).of_device("n1", "").floor, 1024);
  EXPECT_DOUBLE_EQ(expected_of(run_on_cpus(fp64_burn, R"({"is_virtual": true})")).floor, 1024);
}

TEST(Expectations, ASmallHplMxpOnCpusPaysForItsRefinement) {
  // The shares of the GEMM rate that one Zen 5 core reaches in FP32.
  for (const auto& [n, share] :
       {std::pair{2000, 0.60}, {3000, 0.65}, {6000, 0.84}, {12000, 0.91}}) {
    Json run = run_on_cpus(R"({"benchmark": "hpl-mxp", "problem": {"precision": "fp32"},
        "conditions": {"cores": 1}, "decomposition": {"ranks": 1, "threads_per_rank": 1}})");
    run["problem"]["n"] = n;
    EXPECT_NEAR(expected_of(run).rate / (0.85 * 128), share, 0.05) << n;
  }
}

TEST(Diagnosis, NamesEachCauseOnCpus) {
  const Json hpl = run_on_cpus(R"({"benchmark": "hpl", "problem": {"n": 100000, "nb": 384}})");
  EXPECT_THAT(causes_at(hpl, 3300), IsEmpty());
  for (const auto& [changes, kind] :
       {std::pair{"{}", "unexplained"},
        {R"({"conditions": {"other_load_share": 0.008, "other_load_cores": 0.5}})", "other_load"},
        {R"({"conditions": {"clock_mhz": 800}})", "throttling"},
        {R"({"conditions": {"cores": 2}})", "oversubscribed"},
        {R"({"decomposition": {"threads_per_rank": 16}})", "idle_cores"},
        {R"({"implementation": {"libraries": {"blas_kernel": "Haswell"}}})", "blas_kernel"},
        {R"({"problem": {"nb": 32}})", "block_size"},
        {R"({"problem": {"n": 8000}})", "small_problem"},
        {R"({"problem": {"n": 500}})", "small_problem"},
        {R"({"communication": {"compute_s": {"mean": 7, "max": 10}}})", "slow_rank"},
        {R"({"communication": {"compute_s": {"mean": 7}}, "timing": {"total_s": 10}})",
         "communication"}}) {
    EXPECT_THAT(causes_at(with_changes(hpl, changes), 1000), ElementsAre(kind)) << changes;
  }
  const char* haswell = R"({"implementation": {"libraries": {"blas_kernel": "Haswell"}}})";
  const Json zen4 = run_on_cpus(fp64_burn, R"({"cpu_id": "AuthenticAMD-25-11"})");
  EXPECT_THAT(causes_at(with_changes(zen4, haswell), 1700), IsEmpty());
}

TEST(Diagnosis, NamesEachCauseOnGpus) {
  const Json hpl =
      with_changes(run_on_gpus(large_hpl, h100_name, 4), R"({"problem": {"n": 184320}})");
  const auto throttled = [&](const char* reason, double time_s) {
    Json record = hpl;
    record["telemetry"]["devices"].push_back({{"time_s", 60}, {"throttled_s", {{reason, time_s}}}});
    return record;
  };
  EXPECT_THAT(causes_at(throttled("sw_power_cap", 60), 180000), IsEmpty());
  EXPECT_THAT(causes_at(throttled("hw_slowdown", 0.2), 180000), IsEmpty());
  EXPECT_THAT(causes_at(throttled("hw_thermal_slowdown", 40), 90000), ElementsAre("throttling"));
  EXPECT_THAT(causes_at(with_changes(hpl, R"({"implementation": {"transport": "mpi"}})"), 90000),
              ElementsAre("host_staging"));
  Json capped = hpl;
  capped["machine"]["gpus"][2]["power_limit_w"] = 350;
  EXPECT_THAT(causes_at(capped, 90000), ElementsAre("power_limit"));
}

TEST(Diagnosis, OtherLoadDoesNotLowerWhatIsExpected) {
  const Json hpcg = run_on_cpus(large_hpcg, R"({"is_virtual": true})");
  const Json idle = with_changes(hpcg, R"({"bandwidth": {"triad_gbyte_per_s": 200}})");
  const Json busy = with_changes(
      hpcg,
      R"({"bandwidth": {"triad_gbyte_per_s": 100}, "conditions": {"other_load_share": 0.5}})");
  EXPECT_DOUBLE_EQ(expected_of(busy).rate, expected_of(idle).rate);

  const auto hpl_with = [](double gemm_gflop_per_s, double other_load_share) {
    Json hpl = run_on_cpus(R"({"benchmark": "hpl", "problem": {"n": 100000}})");
    hpl["rating"]["gemm"]["gflop_per_s"] = gemm_gflop_per_s;
    hpl["conditions"]["other_load_share"] = other_load_share;
    return expected_of(hpl);
  };
  EXPECT_DOUBLE_EQ(hpl_with(2500, 0.5).rate, hpl_with(5000, 0).rate);
  EXPECT_GT(hpl_with(5000, 0).rate, hpl_with(3000, 0).rate);
  EXPECT_DOUBLE_EQ(hpl_with(1000, 0).rate, hpl_with(3000, 0).rate);
  EXPECT_DOUBLE_EQ(hpl_with(1000, 0).floor, hpl_with(5000, 0).floor);
}

TEST(Conditions, OnlyLoadOnTheCoresThatTheRunNeedsCounts) {
  EXPECT_DOUBLE_EQ(cores_taken(5, 10, 1, 1), 0.5);
  EXPECT_DOUBLE_EQ(cores_taken(10, 10, 2, 1), 0);
  EXPECT_DOUBLE_EQ(cores_taken(-0.02, 10, 2, 2), 0);
  EXPECT_TRUE(std::isnan(cores_taken(0.01, 0.02, 1, 1)));
}

TEST(Conditions, BusyTimeHasStolenTimeButNoInterrupts) {
  const test::Scratch folder;
  folder.write("stat",
               "cpu  1 900 900 900 900 900 900 900 900 0\ncpu0 7 7 7 7 7 7 7 7 0 0\n"
               "cpu1 100 20 30 4000 500 60 70 50 0 0\nintr 1\n");
  const double tick_s = 1.0 / static_cast<double>(::sysconf(_SC_CLK_TCK));
  EXPECT_DOUBLE_EQ(busy_time_s({1}, folder.path() / "stat"), 200 * tick_s);
  EXPECT_TRUE(std::isnan(busy_time_s({1, 2}, folder.path() / "stat")));
}

}  // namespace
}  // namespace assay
