cmake_minimum_required(VERSION 3.18)
project(jitscope VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Shows what a compile option did to a CUDA kernel")

option(JITSCOPE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(JITSCOPE_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_FLAGS_RELEASE "-O2") # without NDEBUG: assertions stay on
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Wmissing-prototypes
                    -Wno-missing-field-initializers $<$<BOOL:${JITSCOPE_WERROR}>:-Werror>)
if(JITSCOPE_SANITIZE)
  add_compile_definitions(JITSCOPE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g)
  add_link_options(-fsanitize=address,undefined)
endif()

# Archives come first, so that the executable needs only glibc where it is copied to.
add_library(third_party INTERFACE)
foreach(name yaml jansson xxhash)
  find_library(${name}_LIBRARY NAMES lib${name}.a ${name})
  find_path(${name}_INCLUDE ${name}.h)
  if(NOT ${name}_LIBRARY OR NOT ${name}_INCLUDE)
    message(FATAL_ERROR "lib${name} is missing: install lib${name}-dev, or run ./dev build")
  endif()
  target_link_libraries(third_party INTERFACE ${${name}_LIBRARY})
  target_include_directories(third_party SYSTEM INTERFACE ${${name}_INCLUDE})
endforeach()
find_package(Threads REQUIRED)

set(runner ${PROJECT_SOURCE_DIR}/runner)
file(GLOB_RECURSE embedded CONFIGURE_DEPENDS ${runner}/*)
list(FILTER embedded EXCLUDE REGEX "(\\.[ch]|~|/\\.[^/]*)$")
list(APPEND embedded ${runner}/model/element.h ${runner}/gpu/tally.h) # support_kernels.cu needs them
add_custom_command(
  OUTPUT embedded_files.c
  COMMAND ${CMAKE_COMMAND} -DROOT=${runner} "-DFILES=${embedded}" -DOUTPUT=embedded_files.c
          -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${embedded} cmake/embed.cmake
  VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS ${runner}/*/*.c)
list(REMOVE_ITEM sources ${runner}/cli/main.c)
add_library(runner STATIC ${sources} embedded_files.c)
target_include_directories(runner PUBLIC ${runner})
target_compile_definitions(runner PUBLIC JITSCOPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(runner PUBLIC third_party Threads::Threads ${CMAKE_DL_LIBS} m)

add_executable(jitscope ${runner}/cli/main.c)
target_link_libraries(jitscope PRIVATE runner)

include(cmake/package.cmake)

enable_testing()
add_subdirectory(tests)
