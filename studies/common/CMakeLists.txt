target_sources(kenyon_studies PRIVATE
  data.c
  measure.c
  study.c)
if(NOT kenyon_has_cuda)
  target_sources(kenyon_studies PRIVATE gpu_absent.c)
endif()
