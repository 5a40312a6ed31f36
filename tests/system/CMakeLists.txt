# Tests that install packages, start daemons or weigh memory: ctest -L system, or -LE to leave out.
file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script IN LISTS scripts)
  get_filename_component(name ${script} NAME_WE)
  add_test(NAME system/${name} COMMAND Python3::Interpreter -B ${script})
  set_tests_properties(
    system/${name} PROPERTIES
    LABELS system SKIP_RETURN_CODE 77
    ENVIRONMENT "JITSCOPE=$<TARGET_FILE:jitscope>;PYTHONPATH=${PROJECT_SOURCE_DIR}/tests")
endforeach()
