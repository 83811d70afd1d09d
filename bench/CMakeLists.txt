# `kenyon bench`. Like any user's program, it sees the library through the public headers alone.
add_library(kenyon_bench OBJECT
  costs.c
  digits.c
  expected.c
  fixture.c
  grid.c
  measure.c
  paper.c
  rig.c
  row.c
  sweep.c
  timing.c)
target_include_directories(kenyon_bench PUBLIC ${kenyon_include_folders})
target_link_libraries(kenyon_bench PUBLIC Threads::Threads m)
target_link_libraries(kenyon_command PRIVATE kenyon_bench)
target_sources(kenyon_command PRIVATE run.c view.c)

add_subdirectory(report)
if(KENYON_TESTS)
  add_subdirectory(finder)
  add_subdirectory(net)
endif()
