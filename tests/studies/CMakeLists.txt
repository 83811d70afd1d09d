foreach(name cortex dendrite feedforward hunters mlp reduce study)
  kenyon_add_test(test_${name} LIBRARIES kenyon_studies kenyon_bench kenyon_display)
endforeach()
