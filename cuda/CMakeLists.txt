if(NOT kenyon_has_cuda)
  target_sources(kenyon_core PRIVATE absent.c)
  return()
endif()

target_sources(kenyon_core PRIVATE
  card.cu
  graph_schedule.cu
  queue_schedule.cu
  runner.cu
  schedule_base.cu
  stream_schedule.cu
  tracer.cu)
kenyon_use_cuda(kenyon_core)

add_subdirectory(stages)
if(KENYON_TESTS)
  add_subdirectory(examples)
endif()
