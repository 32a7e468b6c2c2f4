assay_cuda_module(cuda
  SOURCES cluster_sweep.cu cuda_operations.cu reference_matrix.cu sliced_passes.cu sliced_setup.cu)
assay_cuda_module(cuda_math SOURCES library.cu LIBRARIES CUDA::cublas CUDA::cusparse)
