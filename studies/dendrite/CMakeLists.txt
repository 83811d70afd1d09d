target_sources(kenyon_studies PRIVATE
  cpu.c
  dendrite.c
  reference.c
  study.c
  study_case.c
  study_crossing.c)
if(kenyon_has_cuda)
  target_sources(kenyon_studies PRIVATE kernels.cu)
endif()
kenyon_exact_floats(cpu.c kernels.cu)
