// Preloaded into MPICH, whose waiting ranks never give up their core. The tests start far more
// ranks than there are cores.

#include <dlfcn.h>
#include <sched.h>

extern "C" unsigned ucp_worker_progress(void* worker) {
  static const auto progress =
      reinterpret_cast<unsigned (*)(void*)>(::dlsym(RTLD_NEXT, "ucp_worker_progress"));
  const unsigned events = progress(worker);
  if (events == 0) ::sched_yield();
  return events;
}
