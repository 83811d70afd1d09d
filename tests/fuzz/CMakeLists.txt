# The fuzz targets. They link only with clang and its fuzzer; tests/fuzz/run builds them so.
add_subdirectory(support)

add_executable(seed_runs EXCLUDE_FROM_ALL seed_runs.c)
target_link_libraries(seed_runs PRIVATE kenyon_fuzz_support kenyon_core)
set_target_properties(seed_runs PROPERTIES LINKER_LANGUAGE C)
add_custom_target(fuzz_targets DEPENDS seed_runs)

foreach(parser idx messages model names numpy pictures recording replies text)
  set(name fuzz_${parser})
  add_executable(${name} EXCLUDE_FROM_ALL ${name}.c)
  target_link_libraries(${name} PRIVATE kenyon_fuzz_support kenyon_core)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
  add_dependencies(fuzz_targets ${name})
endforeach()
