#include "harness/exit_watch.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <utility>

namespace assay {
namespace {

std::atomic<const ExitWatch*> current_exit_watch = nullptr;

}  // namespace

ExitWatch::ExitWatch(std::function<void(int)> handler)
    : handler_(std::move(handler)), process_(::getpid()) {
  current_exit_watch = this;
  ::on_exit(notify, nullptr);
}

ExitWatch::~ExitWatch() { current_exit_watch = nullptr; }

void ExitWatch::notify(int status, void* /*nothing*/) {
  const ExitWatch* const watch = current_exit_watch.exchange(nullptr);
  if (watch != nullptr && watch->process_ == ::getpid()) watch->handler_(status & 0xff);
}

}  // namespace assay
