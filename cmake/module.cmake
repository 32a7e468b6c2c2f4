# A shared object that the program loads on demand.
function(assay_module name)
  add_library(assay_${name} MODULE ${ARGN})
  set_target_properties(assay_${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} INSTALL_RPATH "$ORIGIN/..")
  target_link_options(assay_${name} PRIVATE LINKER:--no-undefined)
  target_link_libraries(assay_${name} PRIVATE assay_options)
  add_dependencies(assay assay_${name})
  install(TARGETS assay_${name} RUNTIME_DEPENDENCY_SET assay_libraries
    LIBRARY DESTINATION lib/assay)
endfunction()
