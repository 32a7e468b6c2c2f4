add_custom_target(assay_commit
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION}
          -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/version.cpp -P ${PROJECT_SOURCE_DIR}/cmake/commit.cmake
  BYPRODUCTS version.cpp)

add_library(assay_core STATIC
  ${CMAKE_CURRENT_BINARY_DIR}/version.cpp
  base/child.cpp
  base/files.cpp
  base/spelling.cpp
  base/units.cpp
  burn/benchmark.cpp
  burn/cpu/cpu_engine.cpp
  burn/engine.cpp
  burn/furnace.cpp
  burn/operands.cpp
  burn/plan.cpp
  burn/results.cpp
  burn/summary.cpp
  burn/supervisor.cpp
  burn/verdicts.cpp
  burn/worker.cpp
  comm/communicator.cpp
  comm/mpi_channel.cpp
  comm/mpi_session.cpp
  comm/mpi_transport.cpp
  comm/nccl_transport.cpp
  comm/process_grid.cpp
  comm/transport.cpp
  dense/cpu/cpu_kernels.cpp
  dense/cpu/cpu_pivoting.cpp
  dense/cpu/eliminate.cpp
  dense/cpu/generated.cpp
  dense/gemm_probe.cpp
  dense/generator.cpp
  dense/grid.cpp
  dense/kernels.cpp
  dense/lu.cpp
  dense/panel.cpp
  dense/residual.cpp
  dense/row_exchange.cpp
  dense/row_moves.cpp
  dense/schedule.cpp
  dense/triangular.cpp
  device/cpu/blas.cpp
  device/cpu/cpu_device.cpp
  device/cpu/simd.cpp
  device/module.cpp
  formats/dat_reader.cpp
  formats/hpcg_dat.cpp
  formats/hpl_dat.cpp
  formats/layouts/banner.cpp
  formats/layouts/burn.cpp
  formats/layouts/hpcg.cpp
  formats/layouts/linpack.cpp
  formats/layouts/stream.cpp
  formats/logs/burn.cpp
  formats/logs/hpcg.cpp
  formats/logs/linpack.cpp
  formats/logs/log.cpp
  formats/logs/readers.cpp
  formats/logs/stream.cpp
  formats/text.cpp
  harness/console.cpp
  harness/gpu_choice.cpp
  harness/inventory.cpp
  harness/listing.cpp
  harness/placement.cpp
  harness/provenance.cpp
  harness/recorder.cpp
  harness/summary.cpp
  harness/telemetry.cpp
  harness/transport_choice.cpp
  hpcg/backend.cpp
  hpcg/benchmark.cpp
  hpcg/cpu/cpu_backend.cpp
  hpcg/cpu/cpu_sliced.cpp
  hpcg/cpu/slice_kernels.cpp
  hpcg/geometry.cpp
  hpcg/plan.cpp
  hpcg/rating.cpp
  hpcg/reference/cpu_matrix.cpp
  hpcg/reference/plain_kernels.cpp
  hpcg/results.cpp
  hpcg/sizing.cpp
  hpcg/solver.cpp
  hpcg/summary.cpp
  hpcg/tuned/layout.cpp
  hpcg/tuned/sliced_matrix.cpp
  hpcg/tuned/tuned_kernels.cpp
  hpcg/validation.cpp
  hpl/benchmark.cpp
  hpl/cpu/lapack_solver.cpp
  hpl/measure.cpp
  hpl/phases.cpp
  hpl/plan.cpp
  hpl/results.cpp
  hpl/solver.cpp
  hpl/summary.cpp
  hpl_mxp/ceiling.cpp
  hpl_mxp/cpu/cpu_kernels.cpp
  hpl_mxp/cpu/lapack_solver.cpp
  hpl_mxp/diagonal.cpp
  hpl_mxp/factors.cpp
  hpl_mxp/gmres.cpp
  hpl_mxp/kernels.cpp
  hpl_mxp/matrices.cpp
  hpl_mxp/plan.cpp
  hpl_mxp/results.cpp
  hpl_mxp/run.cpp
  hpl_mxp/summary.cpp
  machine/affinity.cpp
  machine/cpus.cpp
  machine/limits.cpp
  machine/monitor.cpp
  machine/nvml.cpp
  machine/rapl.cpp
  record/anonymizer.cpp
  record/record.cpp
  record/schema.cpp
  record/settings.cpp
  record/validator.cpp
  stream/benchmark.cpp
  stream/cpu/cpu_arrays.cpp
  stream/cpu/passes.cpp
  stream/model.cpp
  stream/plan.cpp
  stream/probe.cpp
  stream/results.cpp
  stream/summary.cpp)
assay_embed_schema(assay_core run)
target_include_directories(assay_core SYSTEM PRIVATE
  ${HIGHWAY_INCLUDE_DIR} ${HWLOC_INCLUDE_DIR} ${RAPIDJSON_INCLUDE_DIR})
target_link_libraries(assay_core
  PUBLIC assay_options fmt::fmt nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX Threads::Threads
  PRIVATE MPI::MPI_CXX ${HIGHWAY_LIBRARY} ${HWLOC_LIBRARY} ${CMAKE_DL_LIBS})

add_executable(assay
  cli/anonymize_command.cpp
  cli/benchmark.cpp
  cli/burn_command.cpp
  cli/drop_in/front.cpp
  cli/drop_in/fronts.cpp
  cli/hpcg_command.cpp
  cli/hpl_command.cpp
  cli/hpl_mxp_command.cpp
  cli/import_command.cpp
  cli/info_command.cpp
  cli/linpack.cpp
  cli/main.cpp
  cli/signals.cpp
  cli/stream_command.cpp
  cli/validate_command.cpp)
target_link_libraries(assay PRIVATE assay_core CLI11::CLI11)
install(TARGETS assay RUNTIME_DEPENDENCY_SET assay_libraries RUNTIME DESTINATION bin)

foreach(name gpu_burn hpcg.sh hpl.sh hpl-mxp.sh stream-cpu-test.sh stream-gpu-test.sh
             stream-test-cpu.sh stream-test-gpu.sh stream_test stream_test_fp32 xhpcg xhpl)
  configure_file(cli/drop_in/front.sh ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name} COPYONLY)
  install(PROGRAMS cli/drop_in/front.sh DESTINATION bin RENAME ${name})
endforeach()

add_subdirectory(dataset)
add_subdirectory(study)
foreach(target assay assay_core assay_study)
  assay_unify(${target})
endforeach()

assay_module(blas device/cpu/blas_module.cpp)
target_compile_definitions(assay_blas PRIVATE ASSAY_BLAS_VENDOR="${BLA_VENDOR}")
target_link_libraries(assay_blas PRIVATE LAPACK::LAPACK)

if(ASSAY_HAS_CUDA)
  assay_cuda_module(cuda
    base/units.cpp
    device/cuda/cuda_device.cpp
    device/cuda/driver.cpp
    device/cuda/timeline.cu
    hpcg/cuda/cuda_backend.cu
    hpcg/cuda/reference_matrix.cu
    hpcg/cuda/sliced_passes.cu
    hpcg/cuda/sliced_setup.cu
    stream/cuda/cuda_arrays.cu)
  target_link_libraries(assay_cuda PRIVATE fmt::fmt)

  assay_cuda_module(cuda_math
    burn/cuda/cuda_engine.cu
    dense/cuda/cuda_kernels.cu
    dense/cuda/pivoting.cu
    hpcg/cuda/library.cu
    hpl_mxp/cuda/cuda_kernels.cu)
  target_link_libraries(assay_cuda_math PRIVATE CUDA::cublas CUDA::cusparse)

  assay_cuda_module(cuda_solver hpl/cuda/cusolver_solver.cpp hpl_mxp/cuda/cusolver_solver.cpp)
  target_link_libraries(assay_cuda_solver PRIVATE CUDA::cusolver CUDA::cublas)
endif()

if(ASSAY_HAS_NCCL)
  assay_cuda_module(nccl comm/cuda/nccl_group.cu)
  target_include_directories(assay_nccl SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
  target_link_libraries(assay_nccl PRIVATE ${NCCL_LIBRARY})
endif()
