# The toolkit's own calculator, where there is one, is what test_occupancy compares with.
find_path(occupancy_INCLUDE cuda_occupancy.h
          HINTS $ENV{CUDA_HOME}/include /usr/local/cuda/include
                ${PROJECT_SOURCE_DIR}/.deps/nvidia/cu13/include)
if(occupancy_INCLUDE)
  target_include_directories(test_occupancy SYSTEM PRIVATE ${occupancy_INCLUDE})
endif()
