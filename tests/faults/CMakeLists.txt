kenyon_add_test(test_faults NATIVE SOURCES inject.c jobs.c LIBRARIES ${CMAKE_DL_LIBS})

# The Python tests preload the module into the command.
add_library(fault_injector MODULE inject.c)
target_include_directories(fault_injector PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(fault_injector PRIVATE PRELOADED)
target_link_libraries(fault_injector PRIVATE ${CMAKE_DL_LIBS})
# Only with tail calls does the thread sanitizer see that the caller was libzmq, which it ignores.
set_source_files_properties(inject.c PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all;-fno-builtin")
