# Gives the tools compressed line tables. CMake includes this file at the end of project(LLVM).

# GCC's tables are twice the size of clang's. For all of LLVM they would more than double the tools.
set(tracker_gcc_folders "^(llvm/lib/(Analysis|IR|Transforms)|clang/lib/(AST|CodeGen|Sema))(/|$)")

function(tracker_add_lines folder wanted options)
  get_filename_component(top "${CMAKE_SOURCE_DIR}" DIRECTORY)
  file(RELATIVE_PATH name "${top}" "${folder}")
  get_property(targets DIRECTORY "${folder}" PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(name MATCHES "${wanted}" AND NOT type MATCHES "UTILITY|INTERFACE")
      # With the checkout's path in them, the tools would differ between checkouts, and ccache would miss.
      foreach(option IN LISTS options ITEMS "-fdebug-prefix-map=${top}=/llvm-project")
        target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:${option}>")
      endforeach()
    endif()
  endforeach()
  get_property(children DIRECTORY "${folder}" PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    tracker_add_lines("${child}" "${wanted}" "${options}")
  endforeach()
endfunction()

function(tracker_choose_lines)
  # Columns would make the tools differ after a change of spacing, which ccache may not see.
  set(options -gno-column-info -gz)
  set(wanted ".")
  set(language C)
  if(CMAKE_CXX_COMPILER_LOADED)
    set(language CXX)
  endif()
  separate_arguments(levels UNIX_COMMAND "${CMAKE_${language}_FLAGS}")
  list(FILTER levels INCLUDE REGEX "^-g((gdb)?[0-3]?|line-tables-only|mlt)$")
  if(levels MATCHES "0$")
    return()
  elseif(levels)
    # The user's level holds for every file.
  elseif(CMAKE_${language}_COMPILER_ID STREQUAL "Clang")
    # In DWARF 5 clang records a checksum of each source, comments included, which ccache may not see either.
    list(APPEND options -gdwarf-4 -g1)
  else()
    list(APPEND options -g1)
    set(wanted "${tracker_gcc_folders}")
  endif()

  # A compiler or linker without zlib gets no line tables. Clang only warns of it.
  include(CheckSourceCompiles)
  list(JOIN options " " CMAKE_REQUIRED_FLAGS)
  set(CMAKE_REQUIRED_LINK_OPTIONS -gz)
  check_source_compiles(${language} "int main(void) { return 0; }" TRACKER_HAS_LINE_TABLES
    FAIL_REGEX "cannot compress")
  if(TRACKER_HAS_LINE_TABLES)
    add_link_options(-gz)
    # A deferred call reads its variables when it is made, after the last target has been defined.
    set(tracker_wanted "${wanted}" PARENT_SCOPE)
    set(tracker_options "${options}" PARENT_SCOPE)
    cmake_language(DEFER CALL tracker_add_lines "${CMAKE_SOURCE_DIR}" "${tracker_wanted}" "${tracker_options}")
  endif()
endfunction()

if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.19)
  tracker_choose_lines()
endif()
