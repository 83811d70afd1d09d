target_sources(kenyon_bench PRIVATE
  html.c
  json.c
  meanings.c
  plot.c
  provenance.c
  report.c
  table.c
  timeline.c)

# Git is asked at every build, and also now, so that a linter finds the header.
set(write_commit ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR}
                 -DHEADER=${CMAKE_CURRENT_BINARY_DIR}/commit.h -P ${PROJECT_SOURCE_DIR}/cmake/commit.cmake)
execute_process(COMMAND ${write_commit})
add_custom_target(kenyon_commit COMMAND ${write_commit} BYPRODUCTS commit.h VERBATIM)
add_dependencies(kenyon_bench kenyon_commit)
target_include_directories(kenyon_bench PRIVATE ${PROJECT_BINARY_DIR})
