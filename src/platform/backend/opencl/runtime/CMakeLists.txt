assay_opencl_module(opencl
  SOURCES driver.cpp opencl_device.cpp ../identity.cpp ../../../../base/units.cpp
          ../../../machine/kfd_topology.cpp ../../../machine/limits.cpp)
