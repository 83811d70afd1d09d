# The fuzz targets. They link only with clang and its fuzzer; tests/fuzz/run builds them so.
add_subdirectory(support)

# Tracing the comparisons in these loops over pixels and cells would take most of each run, and
# leads to no parser's branch. The other sanitizers still check them.
if(KENYON_SANITIZE MATCHES fuzzer)
  get_target_property(kernels kenyon_core SOURCES)
  list(FILTER kernels INCLUDE REGEX
       "/stages/vector/|_(cells|planes|rule)\\.c$|/finder/|/numbers/(pyramid|windows)\\.c$")
  set_property(SOURCE ${kernels} TARGET_DIRECTORY kenyon_core
               APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link)
endif()

add_executable(seed_runs EXCLUDE_FROM_ALL seed_runs.c)
target_link_libraries(seed_runs PRIVATE kenyon_fuzz_support kenyon_core)
set_target_properties(seed_runs PROPERTIES LINKER_LANGUAGE C)
add_custom_target(fuzz_targets DEPENDS seed_runs)

foreach(parser folders idx messages model names numpy page pictures recording replies report site text)
  set(name fuzz_${parser})
  add_executable(${name} EXCLUDE_FROM_ALL ${name}.c)
  target_link_libraries(${name} PRIVATE kenyon_fuzz_support kenyon_core)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
  add_dependencies(fuzz_targets ${name})
endforeach()

foreach(format IN LISTS kenyon_picture_modules)
  add_dependencies(fuzz_targets kenyon_${format})
endforeach()

# Compiles some of the command's files into a target. Each function in REPLACES gets another name
# there, so that the target can define a stand-in for the library's.
function(kenyon_fuzz_command name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "SOURCES;REPLACES")
  list(TRANSFORM given_SOURCES PREPEND ${PROJECT_SOURCE_DIR}/)
  list(TRANSFORM given_REPLACES REPLACE "^(.+)$" "\\1=fake_\\1")
  target_sources(${name} PRIVATE ${given_SOURCES})
  target_compile_definitions(${name} PRIVATE ${given_REPLACES})
  # Or clang-tidy would check those files twice.
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

kenyon_fuzz_command(fuzz_report
  SOURCES bench/changes.c bench/columns.c bench/report/html.c bench/report/json.c
          bench/report/meanings.c bench/report/plot.c bench/report/report.c bench/report/table.c
          bench/report/timeline.c bench/saved_report.c bench/timing.c display/text.c)

kenyon_fuzz_command(fuzz_site
  SOURCES cli/options/field_options.c cli/site/config.c cli/site/config_edit.c
          cli/site/mqtt_absent.c cli/site/topics.c cli/site/yaml_compare.c cli/site/yaml_edit.c
          cli/site/yaml_file.c
  REPLACES kn_picture_read kn_replace_file)
target_include_directories(fuzz_site PRIVATE ${YAML_INCLUDE_DIR})
target_link_libraries(fuzz_site PRIVATE ${YAML_LIBRARY})

if(kenyon_has_view)
  kenyon_fuzz_command(fuzz_page
    SOURCES net/view/bridge.c net/view/http.c net/view/listener.c net/view/metrics.c
    REPLACES kn_client_connect kn_client_describe kn_client_interrupt kn_client_request)
  target_include_directories(fuzz_page PRIVATE ${MICROHTTPD_INCLUDE_DIR})
  target_link_libraries(fuzz_page PRIVATE ${MICROHTTPD_LIBRARY})
endif()
