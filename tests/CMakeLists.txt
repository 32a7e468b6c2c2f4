find_package(GTest REQUIRED)
function(has_jsonschema result python)
  execute_process(COMMAND ${python} -c "import jsonschema" RESULT_VARIABLE status ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(ASSAY_PYTHON python3 VALIDATOR has_jsonschema REQUIRED
  DOC "A Python 3 that has the jsonschema package")

file(GLOB_RECURSE unit_tests CONFIGURE_DEPENDS *_test.cpp)
add_executable(assay_tests main.cpp ${unit_tests})
assay_unify(assay_tests)
assay_registry(assay_tests)
target_include_directories(assay_tests PRIVATE .)
target_include_directories(assay_tests SYSTEM PRIVATE ${HIGHWAY_INCLUDE_DIR})
target_link_libraries(assay_tests PRIVATE GTest::gmock rt ${HIGHWAY_LIBRARY})
install(TARGETS assay_tests RUNTIME DESTINATION bin COMPONENT tests EXCLUDE_FROM_ALL)

foreach(source machine/fake_cuda.cpp machine/fake_nvml.cpp opencl/other_device.cpp comm/link_faults.cpp
               comm/fake_nccl/fake_nccl.cpp)
  cmake_path(GET source STEM name)
  add_library(${name} MODULE ${source})
  set_target_properties(${name} PROPERTIES PREFIX "")
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})
  target_include_directories(${name} PRIVATE ../src)
  add_dependencies(assay_tests assay ${name})
  install(TARGETS ${name} LIBRARY DESTINATION lib/assay COMPONENT tests EXCLUDE_FROM_ALL)
endforeach()
target_sources(fake_nccl PRIVATE ../src/platform/backend/cuda/runtime/nccl_group.cpp)
target_include_directories(fake_nccl BEFORE PRIVATE comm/fake_nccl)

add_subdirectory(extension)

# For scripts/portability.
add_library(yield_when_idle MODULE EXCLUDE_FROM_ALL yield_when_idle.cpp)
set_target_properties(yield_when_idle PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY .)

# scripts/fuzz and races/run build these themselves. The target tells clang-tidy and editors how to
# read them.
add_library(sanitized OBJECT EXCLUDE_FROM_ALL fuzz/readers.cpp races/lu.cpp)
target_link_libraries(sanitized PRIVATE assay_core)

# tests/run knows the suites, so that they also run where there is no CMake tree.
function(assay_suite name label)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR} ${name})
  set_tests_properties(${name} PROPERTIES LABELS ${label} SKIP_RETURN_CODE 77 TIMEOUT 900
    ENVIRONMENT "PYTHON=${ASSAY_PYTHON};MPIEXEC=${MPIEXEC_EXECUTABLE}")
endfunction()
foreach(suite unit cpu-kernels cpu-hpcg cpu-hpl cpu-hpl-mxp cpu-stream cpu-burn cpu-memtest cpu-links commands samples
              faults hosts install study slurm gridengine schedulers dataset report cpu-drop-in cpu-transports import reframe citation races
              extension released cpu-scale opencl-kernels opencl-runs opencl-links tutorials browser)
  assay_suite(${suite} cpu)
endforeach()
# Their threads wait for each other so often that sharing a core makes these suites several times as slow.
set_tests_properties(cpu-kernels tutorials PROPERTIES RUN_SERIAL ON)
foreach(suite gpu-kernels gpu-hpcg gpu-hpl gpu-hpl-mxp gpu-stream gpu-burn gpu-memtest gpu-links gpu-drop-in
              gpu-transports gpu-scale gpu-sanitizer)
  assay_suite(${suite} gpu)
  set_tests_properties(${suite} PROPERTIES RESOURCE_LOCK gpu)
endforeach()
