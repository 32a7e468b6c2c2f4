# Assay with one more backend and one more benchmark, for test_extension.py.
add_executable(assay_extended)
set(ASSAY_TARGET assay_extended)

assay_backend(fake)
assay_benchmark(toy)

assay_unify(assay_extended)
target_sources(assay_extended PRIVATE ${PROJECT_SOURCE_DIR}/src/main.cpp)
assay_registry(assay_extended)
target_include_directories(assay_extended PRIVATE .)
install(TARGETS assay_extended RUNTIME DESTINATION bin COMPONENT tests EXCLUDE_FROM_ALL)
