add_subdirectory(fuzz)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_subdirectory(tools)

find_path(CMOCKA_INCLUDE_DIR cmocka.h)
find_library(CMOCKA_LIBRARY cmocka)
if(NOT CMOCKA_INCLUDE_DIR OR NOT CMOCKA_LIBRARY)
  message(STATUS "cmocka not found: the tests are left out (scripts/test installs it)")
  return()
endif()

# kenyon_add_run(NAME PROGRAM [ARGUMENT...])
function(kenyon_add_run name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900)
endfunction()

# kenyon_add_test(NAME [SOURCES ...] [LIBRARIES ...] [APART WORD] [ONE_THREAD] [NATIVE]): the cmocka
# program NAME.c.
#   APART       its tests with the word in their names may skip, and are reported as NAME_WORD
#   ONE_THREAD  what it checks runs on one thread, so the thread sanitizer leaves it out
#   NATIVE      what it checks does not depend on the processor, so it is not emulated
function(kenyon_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "ONE_THREAD;NATIVE" APART "SOURCES;LIBRARIES")
  if((test_ONE_THREAD AND KENYON_SANITIZE STREQUAL thread) OR (test_NATIVE AND CMAKE_CROSSCOMPILING))
    return()
  endif()
  add_executable(${name} ${name}.c ${test_SOURCES})
  target_link_libraries(${name} PRIVATE kenyon_test_support ${test_LIBRARIES})
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
  kenyon_add_run(${name} ${name})
  if(test_APART)
    kenyon_add_run(${name}_${test_APART} ${name})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT KENYON_TESTS_EXCEPT=${test_APART})
    set_tests_properties(${name}_${test_APART} PROPERTIES ENVIRONMENT KENYON_TESTS_ONLY=${test_APART})
  endif()
endfunction()

add_subdirectory(support)
add_subdirectory(base)
add_subdirectory(bench)
add_subdirectory(cuda)
add_subdirectory(faults)
add_subdirectory(net)
add_subdirectory(pipeline)
add_subdirectory(producers)
add_subdirectory(queue)
add_subdirectory(stages)
add_subdirectory(stress)
add_subdirectory(studies)
