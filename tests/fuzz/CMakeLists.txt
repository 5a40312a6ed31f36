# The fuzz targets are a project of their own, because they need clang. ./run builds it.
cmake_minimum_required(VERSION 3.18)
project(jitscope_fuzz LANGUAGES C)

set(JITSCOPE_SANITIZE ON CACHE BOOL "")
set(CMAKE_BUILD_TYPE Release CACHE STRING "")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_subdirectory(../.. jitscope EXCLUDE_FROM_ALL)
target_compile_options(runner PRIVATE -O1 -fsanitize=fuzzer-no-link)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -g -fsanitize=address,undefined)
add_link_options(-fsanitize=address,undefined)

add_executable(make_seeds make_seeds.c)
target_link_libraries(make_seeds PRIVATE runner)

file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
foreach(source IN LISTS targets)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source} target.c listings.c)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(${name} PRIVATE runner)
endforeach()
