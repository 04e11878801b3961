cmake_minimum_required(VERSION 4.4)

# The hot loops are vectorized and unrolled in the source, so -O3 would only lengthen the build.
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Compiler flags of a Release build")
project(wc-mr VERSION 0.2.0 LANGUAGES C DESCRIPTION "Fast, exact word counter")

# .ci/run tests the oldest GCC and Clang. Apple Clang 17 is based on Clang 19.
set(oldest_GNU 16)
set(oldest_Clang 19)
set(oldest_AppleClang 17)
if(NOT CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL "${oldest_${CMAKE_C_COMPILER_ID}}" OR
   NOT DEFINED oldest_${CMAKE_C_COMPILER_ID})
  message(FATAL_ERROR
    "wc-mr needs GCC ${oldest_GNU}, Clang ${oldest_Clang} or Apple Clang ${oldest_AppleClang}, or "
    "later, but ${CMAKE_C_COMPILER} is ${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}. "
    "Remove ${PROJECT_BINARY_DIR}, and set CC to a newer compiler.")
endif()

option(WCMR_WERROR "Treat warnings as errors" OFF)
option(WCMR_UNITY_BUILD "Compile each module as one translation unit, which takes less time" ON)
set(UNICODE_DATA "$ENV{UNICODE_DATA}" CACHE PATH
    "Directory of the Unicode Character Database, for the conformance tests and unicode-tables")
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE WCMR_VERSION="${PROJECT_VERSION}")
if(CMAKE_C_FLAGS MATCHES -fsanitize=[^\ ]*address)
  add_compile_definitions(WCMR_ASAN)
endif()
add_compile_options(-Wall -Wextra $<$<BOOL:${WCMR_WERROR}>:-Werror>)
# With -fipa-ra, GCC omits vzeroupper where an AVX kernel calls a static SSE function. Each such call
# then pays for two state transitions, hundreds of cycles in all.
add_compile_options($<$<C_COMPILER_ID:GNU>:-fno-ipa-ra>)
# These passes lengthen GCC's build, and do not make the program faster.
add_compile_options("$<$<C_COMPILER_ID:GNU>:-fno-schedule-insns2;-fno-thread-jumps>")
# Vector code is explicit, so that speed does not depend on a compiler's cost model.
add_compile_options(-fno-tree-vectorize -fno-tree-slp-vectorize)
set(strict_warnings -Wpedantic -Wconversion -Wshadow -Wformat=2 -Wmissing-prototypes
                    -Wstrict-prototypes -Wundef -Wvla -Wwrite-strings)

find_package(Threads REQUIRED)
# A machine may have several iconvs, as under conda. The library must match the compiler's header.
list(APPEND CMAKE_INCLUDE_PATH ${CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES})
list(TRANSFORM CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES APPEND /../lib OUTPUT_VARIABLE header_sibling_directories)
list(APPEND CMAKE_LIBRARY_PATH ${header_sibling_directories} ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES})
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
find_package(Iconv REQUIRED)

# The modules, from the bottom up. Each is a directory in src and a header in include/wcmr, and may
# include only those before it, which .ci/run checks.
set(modules base simd system unicode input tokenizer records table filter sort output pipeline cli)

# Starting the compiler and parsing the intrinsics behind simd.h take longer than compiling most
# files. So that header is precompiled, and each module is one translation unit, within which static
# names must be unique.
function(add_wcmr_library name)
  add_library(${name} OBJECT ${ARGN})
  foreach(module ${modules})
    file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${module}/*.c)
    list(FILTER sources EXCLUDE REGEX /generate\\.c$)
    target_sources(${name} PRIVATE ${sources})
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${module})
  endforeach()
  set_target_properties(${name} PROPERTIES UNITY_BUILD ${WCMR_UNITY_BUILD} UNITY_BUILD_MODE GROUP)
  target_precompile_headers(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include/wcmr/simd.h)
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/include)
  target_compile_options(${name} PRIVATE ${strict_warnings})
  target_link_libraries(${name} PUBLIC Iconv::Iconv Threads::Threads)
endfunction()
add_wcmr_library(wcmr)

add_executable(wc-mr src/main.c)
target_compile_options(wc-mr PRIVATE ${strict_warnings})
target_link_libraries(wc-mr PRIVATE wcmr)

# The tables are committed, so only this target needs the generator and the database.
add_executable(generate-tables EXCLUDE_FROM_ALL src/unicode/generate.c)
target_include_directories(generate-tables PRIVATE include)
target_compile_options(generate-tables PRIVATE ${strict_warnings})
add_custom_target(unicode-tables
  COMMAND generate-tables ${UNICODE_DATA} > tables.c
  COMMAND ${CMAKE_COMMAND} -E copy tables.c ${PROJECT_SOURCE_DIR}/src/unicode/tables.c
  VERBATIM)

# So are the completions, which a build for another machine could not generate.
add_executable(generate-completions EXCLUDE_FROM_ALL src/cli/generate.c)
target_compile_options(generate-completions PRIVATE ${strict_warnings})
target_link_libraries(generate-completions PRIVATE wcmr)
set(completions ${PROJECT_SOURCE_DIR}/src/cli/completions)
add_custom_target(completions
  COMMAND generate-completions bash > wc-mr.bash
  COMMAND generate-completions fish > wc-mr.fish
  COMMAND generate-completions zsh > _wc-mr
  WORKING_DIRECTORY ${completions}
  VERBATIM)

include(GNUInstallDirs)
install(TARGETS wc-mr)
install(FILES src/cli/wc-mr.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${completions}/wc-mr.bash RENAME wc-mr
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${completions}/wc-mr.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
foreach(directory site-functions vendor-completions) # under /usr, Debian's zsh reads only the second
  install(FILES ${completions}/_wc-mr DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/${directory})
endforeach()
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DOCDIR} PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The wc-mr authors")
set(CPACK_PACKAGE_FILE_NAME wc-mr-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION text)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bzip2, xz-utils, zstd")
include(CPack)

enable_testing()
add_subdirectory(tests)
