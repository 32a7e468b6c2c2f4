#pragma once

// The part of NCCL's and CUDA's interfaces that Assay's NCCL module calls. See fake_nccl.cpp.
// NOLINTBEGIN(readability-identifier-naming, modernize-avoid-c-arrays, performance-enum-size)

#include <cstddef>

using cudaStream_t = void*;
enum cudaError_t { cudaSuccess, cudaErrorNotReady };
cudaError_t cudaStreamQuery(cudaStream_t stream);

using ncclComm_t = struct ncclComm*;
enum ncclResult_t { ncclSuccess, ncclRemoteError, ncclInProgress };
/// Each type's value is its size in bytes.
enum ncclDataType_t { ncclChar = 1, ncclFloat = 4, ncclDouble = 8 };
enum ncclRedOp_t { ncclSum };
struct ncclUniqueId {
  char internal[64];
};
struct ncclConfig_t {
  int blocking = 1;
  int maxCTAs = 0;
};
#define NCCL_CONFIG_INITIALIZER \
  {                             \
  }

ncclResult_t ncclGetVersion(int* version);
const char* ncclGetLastError(ncclComm_t comm);
const char* ncclGetErrorString(ncclResult_t result);
ncclResult_t ncclGetUniqueId(ncclUniqueId* id);
ncclResult_t ncclCommInitRankConfig(ncclComm_t* comm, int ranks, ncclUniqueId id, int rank,
                                    ncclConfig_t* config);
ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* error);
ncclResult_t ncclCommAbort(ncclComm_t comm);
ncclResult_t ncclCommDestroy(ncclComm_t comm);
ncclResult_t ncclGroupStart();
ncclResult_t ncclGroupEnd();
ncclResult_t ncclSend(const void* data, std::size_t count, ncclDataType_t type, int peer,
                      ncclComm_t comm, cudaStream_t stream);
ncclResult_t ncclRecv(void* data, std::size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream);
ncclResult_t ncclBroadcast(const void* send, void* receive, std::size_t count, ncclDataType_t type,
                           int root, ncclComm_t comm, cudaStream_t stream);
ncclResult_t ncclAllGather(const void* send, void* receive, std::size_t count, ncclDataType_t type,
                           ncclComm_t comm, cudaStream_t stream);
ncclResult_t ncclAllReduce(const void* send, void* receive, std::size_t count, ncclDataType_t type,
                           ncclRedOp_t operation, ncclComm_t comm, cudaStream_t stream);

// NOLINTEND(readability-identifier-naming, modernize-avoid-c-arrays, performance-enum-size)
