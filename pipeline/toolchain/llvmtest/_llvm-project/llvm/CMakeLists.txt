# Shaped like llvm-project. Each tool prints how it was built, then becomes a real one.
cmake_minimum_required(VERSION 3.13)
project(LLVM C)

if(NOT CMAKE_BUILD_TYPE STREQUAL Release OR LLVM_ENABLE_ASSERTIONS OR NOT LLVM_FORCE_ENABLE_STATS OR NOT LLVM_APPEND_VC_REV STREQUAL OFF)
  message(FATAL_ERROR "wanted a release build, with statistics and no revision string")
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
include(real-tools.cmake)

# Left to themselves, ar and ranlib load the plugin of every installed LLVM, which takes longer than the rest of a build.
set(CMAKE_C_ARCHIVE_CREATE "<CMAKE_AR> qcs --plugin=/dev/null <TARGET> <OBJECTS>")
set(CMAKE_C_ARCHIVE_FINISH "")

string(REPLACE ";" " " targets "${LLVM_TARGETS_TO_BUILD}")
add_library(core STATIC core.c)
add_library(targets STATIC targets.c)
target_compile_definitions(targets PRIVATE TARGETS="${targets}")

function(add_tool name real)
  add_executable(${name} ${CMAKE_SOURCE_DIR}/driver.c)
  target_compile_definitions(${name} PRIVATE REAL="${real}")
  target_link_libraries(${name} core targets)
endfunction()

add_subdirectory(tools/opt)
add_tool(llc ${REAL_LLC})
foreach(name ${LLVM_ENABLE_PROJECTS})
  add_subdirectory(../${name} ${name})
endforeach()
