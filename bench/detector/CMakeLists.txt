add_library(detector_drawing OBJECT canvas.c shapes.c ../finder/mnist.c)
target_link_libraries(detector_drawing PUBLIC kenyon_core)
# Paints and boxes are written without their last fields, which are mostly 0.
target_compile_options(detector_drawing PUBLIC -Wno-missing-field-initializers)

add_executable(make_detector
  camera.c
  descent.c
  displays.c
  examples.c
  make_detector.c
  paper.c
  scenes.c
  selection.c
  wheels.c
  writing.c)
add_executable(make_floor make_floor.c)
foreach(name make_detector make_floor)
  target_link_libraries(${name} PRIVATE detector_drawing kenyon_core)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
endforeach()
