# `kenyon bench`. Like any user's program, it sees the library through the public headers alone.
add_library(kenyon_bench OBJECT
  changes.c
  columns.c
  conclusions.c
  contention.c
  digits.c
  expected.c
  fixture.c
  grid.c
  latency.c
  measure.c
  paper.c
  rig.c
  rounds.c
  row.c
  run.c
  saved_report.c
  sweep.c
  timing.c
  tracing.c
  view.c)
target_include_directories(kenyon_bench PUBLIC ${kenyon_include_folders} PRIVATE ${JANSSON_INCLUDE_DIR})
target_link_libraries(kenyon_bench PUBLIC Threads::Threads ${JANSSON_LIBRARY} ${CMAKE_DL_LIBS} m)
target_link_libraries(kenyon_command PRIVATE kenyon_bench)

add_subdirectory(report)
if(KENYON_TESTS)
  if(KENYON_OPENMP AND OpenMP_C_FOUND)
    add_subdirectory(detector)
  endif()
  add_subdirectory(finder)
  add_subdirectory(net)
endif()
