target_sources(kenyon_studies PRIVATE
  feedforward.c
  maps.c
  study.c
  train.c)
if(kenyon_has_cuda)
  target_sources(kenyon_studies PRIVATE kernels.cu)
endif()
kenyon_skip_thread_sanitizer(kenyon_studies train.c)
