add_custom_target(assay_commit
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION}
          -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/version.cpp -P ${PROJECT_SOURCE_DIR}/cmake/commit.cmake
  BYPRODUCTS version.cpp)

add_library(assay_core OBJECT ${CMAKE_CURRENT_BINARY_DIR}/version.cpp
  platform/backend/backend.cpp platform/backend/module.cpp)
set(ASSAY_TARGET assay_core)
foreach(folder base record formats platform/machine platform/device platform/comm harness benchmarks/dense results
               study cli)
  assay_folder(${folder})
endforeach()

# The registries, in the order in which users see them.
assay_backend(platform/backend/cpu HOST)
assay_backend(platform/backend/cuda)
assay_backend(platform/backend/opencl)
assay_benchmark(benchmarks/hpcg)
assay_benchmark(benchmarks/hpl)
assay_benchmark(benchmarks/hpl_mxp)
assay_benchmark(benchmarks/stream)
assay_benchmark(benchmarks/burn)
assay_benchmark(benchmarks/memtest)
assay_benchmark(benchmarks/links)
set(ASSAY_BACKENDS ${ASSAY_BACKENDS} PARENT_SCOPE)
set(ASSAY_GPU_BACKENDS ${ASSAY_GPU_BACKENDS} PARENT_SCOPE)
set(ASSAY_BENCHMARKS ${ASSAY_BENCHMARKS} PARENT_SCOPE)

foreach(schema run study site limits map)
  assay_embed(assay_core ${schema}_schema ../schemas/${schema}.schema.json)
endforeach()
assay_embed(assay_core programs ../configs/programs.json)
assay_embed(assay_core schedulers ../configs/schedulers.json)
assay_embed(assay_core published_fields ../configs/published-fields.json)
target_include_directories(assay_core SYSTEM PRIVATE
  ${HIGHWAY_INCLUDE_DIR} ${HWLOC_INCLUDE_DIR} ${RAPIDJSON_INCLUDE_DIR} ${VALIJSON_INCLUDE_DIR})
target_compile_definitions(assay_core PRIVATE VALIJSON_USE_EXCEPTIONS=1)
target_link_libraries(assay_core
  PUBLIC assay_options fmt::fmt nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX Threads::Threads
  PRIVATE CLI11::CLI11 MPI::MPI_CXX OpenSSL::Crypto ${HIGHWAY_LIBRARY} ${HWLOC_LIBRARY}
          ${CMAKE_DL_LIBS})

add_executable(assay main.cpp)
assay_registry(assay)
install(TARGETS assay RUNTIME_DEPENDENCY_SET assay_libraries RUNTIME DESTINATION bin)

# The program prints these two, so a build for another processor lacks them.
if(NOT CMAKE_CROSSCOMPILING)
  foreach(text manual completion)
    add_custom_command(TARGET assay POST_BUILD COMMAND assay ${text} > ${text}.txt)
  endforeach()
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/manual.txt DESTINATION share/man/man1 RENAME assay.1)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/completion.txt
    DESTINATION share/bash-completion/completions RENAME assay)
endif()

get_property(modules GLOBAL PROPERTY ASSAY_MODULES)
add_dependencies(assay ${modules})
assay_unify(assay_core)

foreach(name gpu_burn hpcg.sh hpcg-aarch64.sh hpl.sh hpl-aarch64.sh hpl-mxp.sh hpl-mxp-aarch64.sh
             stream-cpu-test.sh stream-gpu-test.sh stream-test-cpu.sh stream-test-gpu.sh stream_test
             stream_test_fp32 xhpcg xhpl)
  configure_file(cli/drop_in/wrapper.sh ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name} COPYONLY)
  install(PROGRAMS cli/drop_in/wrapper.sh DESTINATION bin RENAME ${name})
endforeach()

# `assay report` finds its Python package in ../share/assay, in the build tree too.
set(analysis ${PROJECT_SOURCE_DIR}/analysis)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/assay)
file(CREATE_LINK ${analysis} ${PROJECT_BINARY_DIR}/share/assay/analysis SYMBOLIC)
install(FILES ${analysis}/pyproject.toml ${analysis}/launch.py DESTINATION share/assay/analysis)
install(DIRECTORY ${analysis}/assay_analysis DESTINATION share/assay/analysis
  PATTERN __pycache__ EXCLUDE)
