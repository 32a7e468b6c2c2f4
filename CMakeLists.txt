cmake_minimum_required(VERSION 3.25)
project(assay VERSION 0.2.0 LANGUAGES C CXX)

option(ASSAY_TESTS "Build the tests" ON)
option(ASSAY_WERROR "Treat compiler warnings as errors" OFF)
option(ASSAY_BUNDLE "Install copies of the libraries that few machines have" ON)
option(ASSAY_UNITY "Use unity batches, which make a full build faster" ON)
set(ASSAY_CUDA AUTO CACHE STRING "Build the GPU code: ON, OFF, or AUTO if nvcc is found")
set(ASSAY_NCCL AUTO CACHE STRING "Build the NCCL transport: ON, OFF, or AUTO if it is found")
set(ASSAY_CUTLASS AUTO CACHE STRING "Build the Hopper kernel of emulated FP64: ON, OFF, or AUTO")
set(ASSAY_ONEDNN AUTO CACHE STRING "Build BF16 GEMMs for CPUs on oneDNN: ON, OFF, or AUTO")
set(ASSAY_OPENCL AUTO CACHE STRING "Build the OpenCL backend: ON, OFF, or AUTO if it is found")
set(ASSAY_CUDA_ARCH "80;90;100" CACHE STRING
    "Compute capabilities to build for, ascending. Later GPUs get PTX")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${ASSAY_WERROR})

# The build tree has the installed layout, because the program finds its modules in ../lib/assay.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/assay)
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

include(cmake/dependencies.cmake)
include(cmake/embed.cmake)
include(cmake/sources.cmake)
include(cmake/unity.cmake)
include(cmake/cuda.cmake)
include(cmake/onednn.cmake)
include(cmake/opencl.cmake)

add_library(assay_options INTERFACE)
target_include_directories(assay_options INTERFACE src)
target_compile_options(assay_options INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-missing-field-initializers>")
# g++ 12 gives false -Wrestrict warnings inside std::string (GCC bug 105329). Later versions
# warn of a dangling reference whenever a function that returns one is given a temporary string.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  target_compile_options(assay_options INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>")
elseif(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  target_compile_options(assay_options INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-Wno-dangling-reference>")
endif()
# clang rejects an unused member of RapidJSON 1.1 unless template parsing is delayed. It also warns
# about a deprecated function that libstdc++ 12 itself calls, and about `omp simd` loops that it
# does not vectorise.
target_compile_options(assay_options INTERFACE
  "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:-fdelayed-template-parsing;-Wno-unknown-warning-option>"
  "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-delayed-template-parsing-in-cxx20>"
  "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-deprecated-declarations;-Wno-pass-failed>")

add_subdirectory(src)
add_subdirectory(tools)
# The modules are batched only here, because both src/ and tools/ add sources to them.
get_property(modules GLOBAL PROPERTY ASSAY_MODULES)
foreach(module IN LISTS modules)
  assay_unify(${module})
endforeach()
include(cmake/package.cmake)

if(ASSAY_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
