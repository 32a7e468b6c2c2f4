// A library for LD_PRELOAD that makes every OpenCL device imitate other hardware. OTHER_DEVICE
// holds any of these words: "gpu", "no-fp64", "small-arrays" (at most 8 MiB each), "small-groups"
// (at most 96 work-items) and "mi300a" (at PCI bus 2 of an unknown domain, as ROCm reports it).

#include <dlfcn.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>

namespace {

constexpr unsigned type_query = 0x1000;
constexpr unsigned max_items_query = 0x1004;
constexpr unsigned max_bytes_query = 0x1010;
constexpr unsigned extensions_query = 0x1030;
constexpr unsigned amd_topology_query = 0x4037;
constexpr std::uint64_t max_bytes = 8 << 20;

bool is(const char* word) {
  const char* const words = std::getenv("OTHER_DEVICE");
  return words != nullptr && std::strstr(words, word) != nullptr;
}

template <class Result, class... Arguments>
Result real(const char* name, Arguments... arguments) {
  void* const function = ::dlsym(::dlopen("libOpenCL.so.1", RTLD_NOW), name);
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
int clGetDeviceInfo(void* device, unsigned query, std::size_t size, void* value,
                    std::size_t* used) {
  if (query == amd_topology_query && is("mi300a")) {
    auto* const bytes = static_cast<unsigned char*>(std::memset(value, 0, size));
    bytes[0] = 1;
    bytes[21] = 2;
    return 0;
  }
  const int status = real<int>(__func__, device, query, size, value, used);
  if (status != 0 || value == nullptr) return status;
  auto* const number = static_cast<std::uint64_t*>(value);
  if (query == type_query && is("gpu")) *number = 4;
  if (query == max_bytes_query && is("small-arrays")) *number = max_bytes;
  if (query == max_items_query && is("small-groups")) *number = 96;
  if (query == extensions_query && is("no-fp64")) {
    if (char* const name = std::strstr(static_cast<char*>(value), "cl_khr_fp64")) name[0] = '_';
  }
  if (query == extensions_query && is("mi300a")) {
    // The name takes the place of an extension that every device has, and that is as long.
    constexpr std::string_view amd = "cl_amd_device_attribute_query";
    amd.copy(std::strstr(static_cast<char*>(value), "cl_khr_byte_addressable_store"), amd.size());
  }
  return status;
}

void* clCreateBuffer(void* context, std::uint64_t flags, std::size_t size, void* host,
                     int* status) {
  if (is("small-arrays") && size > max_bytes) std::abort();
  return real<void*>(__func__, context, flags, size, host, status);
}

void* clCreateProgramWithSource(void* context, unsigned count, const char** texts,
                                const std::size_t* sizes, int* status) {
  if (!is("no-fp64")) return real<void*>(__func__, context, count, texts, sizes, status);
  const std::string source = "#define double there_is_no_fp64\n" + std::string(texts[0]);
  const char* text = source.c_str();
  return real<void*>(__func__, context, 1U, &text, static_cast<const std::size_t*>(nullptr),
                     status);
}
}
// NOLINTEND(readability-identifier-naming)
