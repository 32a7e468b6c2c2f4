# Sets ASSAY_HAS_CUDA and ASSAY_HAS_NCCL, and defines assay_cuda_module().

set(ASSAY_HAS_CUDA OFF)
if(ASSAY_CUDA)
  find_program(CMAKE_CUDA_COMPILER nvcc
    HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
  if(CMAKE_CUDA_COMPILER)
    find_package(CUDAToolkit 12.8 QUIET)
  endif()
  if(CUDAToolkit_FOUND)
    set(ASSAY_HAS_CUDA ON)
  elseif(NOT ASSAY_CUDA STREQUAL "AUTO")
    message(FATAL_ERROR "ASSAY_CUDA is ON, but no CUDA toolkit of version 12.8 or later was found")
  endif()
endif()

if(NOT ASSAY_HAS_CUDA)
  message(STATUS "Assay: building for CPUs only (GPUs need CUDA 12.8 or later, and ASSAY_CUDA on)")
  return()
endif()

list(TRANSFORM ASSAY_CUDA_ARCH APPEND -real OUTPUT_VARIABLE CMAKE_CUDA_ARCHITECTURES)
list(GET ASSAY_CUDA_ARCH -1 newest)
list(APPEND CMAKE_CUDA_ARCHITECTURES ${newest}-virtual)
enable_language(CUDA)
# CMake 3.25.1 does not know that nvcc has C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
list(JOIN ASSAY_CUDA_ARCH ", sm_" architectures)

set(nccl_hints ENV NCCL_HOME ENV NCCL_ROOT ${CUDAToolkit_BIN_DIR}/..)
find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${nccl_hints} PATH_SUFFIXES include)
find_library(NCCL_LIBRARY nccl HINTS ${nccl_hints} PATH_SUFFIXES lib lib64)
set(nccl without)
if(NCCL_INCLUDE_DIR AND NCCL_LIBRARY)
  set(ASSAY_HAS_NCCL ON)
  set(nccl with)
endif()
message(STATUS
  "Assay: building with CUDA ${CUDAToolkit_VERSION} for sm_${architectures}, ${nccl} NCCL")

# A module with the CUDA runtime linked in.
function(assay_cuda_module name)
  assay_module(${name} ${ARGN})
  target_compile_definitions(assay_${name} PRIVATE ASSAY_CUDA_ARCHITECTURES="sm_${architectures}")
  target_compile_options(assay_${name} PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda;--expt-relaxed-constexpr;-Xcompiler=-Wall>")
  target_link_libraries(assay_${name} PRIVATE CUDA::cudart_static)
endfunction()
