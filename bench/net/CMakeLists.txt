add_executable(bench_net
  main.c
  rate.c
  round_trip.c
  trial.c
  ../timing.c)
target_include_directories(bench_net PRIVATE ${PROJECT_SOURCE_DIR} ${ZMQ_INCLUDE_DIR})
target_link_libraries(bench_net PRIVATE kenyon kenyon_base ${ZMQ_LIBRARY} Threads::Threads m)
