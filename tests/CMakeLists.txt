# The default target builds only wc-mr. The `tests` target also builds what ctest runs.
add_custom_target(tests)
add_dependencies(tests wc-mr)

function(add_test_program name)
  add_executable(${name} EXCLUDE_FROM_ALL ${ARGN})
  target_link_libraries(${name} PRIVATE support)
  add_dependencies(tests ${name})
endfunction()

# A second build of the library, with assertions enabled. Tests may include its private headers too.
add_wcmr_library(wcmr_checked EXCLUDE_FROM_ALL)
target_compile_options(wcmr_checked PUBLIC -UNDEBUG)
target_include_directories(wcmr_checked INTERFACE ../src)

# The harness, the random generators, the reference counter and the differential tests.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
list(FILTER support_sources EXCLUDE REGEX "/(fault_injector|differential_main)\\.c$")
add_library(support STATIC EXCLUDE_FROM_ALL ${support_sources})
target_include_directories(support PUBLIC support)
target_link_libraries(support PUBLIC wcmr_checked)

# The seeded differential tests alone, for platforms without cmocka.
add_test_program(differential-tests support/differential_main.c)

# wc-mr with the fault injector around these calls. Apple's linker has no --wrap.
if(NOT APPLE)
  add_test_program(wc-mr-faulty ../src/main.c support/fault_injector.c)
  foreach(call calloc realloc mmap open opendir read pread write pwrite fsync rename pipe
               posix_spawnp pthread_create run_pipeline)
    target_link_options(wc-mr-faulty PRIVATE -Wl,--wrap=${call})
  endforeach()
endif()

find_path(CMOCKA_INCLUDE_DIR cmocka.h)
find_library(CMOCKA_LIBRARY cmocka)
if(CMOCKA_INCLUDE_DIR AND CMOCKA_LIBRARY)
  set(conformance_arguments "${UNICODE_DATA}")
  file(GLOB test_modules CONFIGURE_DEPENDS unit/test_*.c)
  list(TRANSFORM test_modules REPLACE ".*/test_(.*)\\.c$" \\1)
  foreach(module ${test_modules})
    add_test_program(test_${module} unit/test_${module}.c)
    target_include_directories(test_${module} SYSTEM PRIVATE ${CMOCKA_INCLUDE_DIR})
    target_link_libraries(test_${module} PRIVATE ${CMOCKA_LIBRARY})
    target_compile_definitions(test_${module} PRIVATE MAN_PAGE="${PROJECT_SOURCE_DIR}/src/cli/wc-mr.1")
    add_test(NAME unit/${module} COMMAND test_${module} ${${module}_arguments})
  endforeach()
  set_tests_properties(unit/conformance PROPERTIES SKIP_RETURN_CODE 77)
else()
  set(error_message "cmocka was not found for this compiler: install it, or run tests/run, which does")
  add_test(NAME unit/cmocka_is_missing COMMAND sh -c "echo '${error_message}'; exit 1")
endif()

file(GLOB cli_tests CONFIGURE_DEPENDS cli/*.sh)
list(TRANSFORM cli_tests REPLACE ".*/(.*)\\.sh$" \\1)
list(REMOVE_ITEM cli_tests lib users)
foreach(cli_test ${cli_tests})
  add_test(NAME cli/${cli_test} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cli/${cli_test}.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(cli/${cli_test} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

# The fuzz targets need Clang and -fsanitize=fuzzer-no-link: see fuzz/run.
foreach(target analyzer count_file csv delimiters gunzip json scanner whitespace)
  add_executable(fuzz_${target} EXCLUDE_FROM_ALL fuzz/${target}.c)
  target_link_libraries(fuzz_${target} PRIVATE support -fsanitize=fuzzer)
endforeach()

# A setup fixture builds the test programs, so that ctest works after a default build.
add_test(NAME build COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target tests --parallel 4)
get_directory_property(all_tests TESTS)
list(REMOVE_ITEM all_tests build)
set_tests_properties(build PROPERTIES FIXTURES_SETUP programs)
set_tests_properties(${all_tests} PROPERTIES FIXTURES_REQUIRED programs TIMEOUT 900)
