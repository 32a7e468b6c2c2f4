#pragma once

#include <functional>

namespace assay {

/// While it lives, calls a handler if any thread of this process calls exit(), as NVSHMEM and GNU's
/// OpenMP runtime do after an error. The handler gets the exit status. It must not use a function's
/// static objects, which may already have been destroyed. Only one ExitWatch may exist at a time.
class ExitWatch {
 public:
  explicit ExitWatch(std::function<void(int)> handler);
  ExitWatch(const ExitWatch&) = delete;
  ExitWatch& operator=(const ExitWatch&) = delete;
  ~ExitWatch();

 private:
  static void notify(int status, void* /*nothing*/);

  std::function<void(int)> handler_;
  int process_;  ///< A child that a library has forked may exit freely.
};

}  // namespace assay
