# The benchmark's driver and agent. Without the tests it is built only on request.
file(GLOB bench_sources CONFIGURE_DEPENDS tests/bench/*.cpp)
add_executable(turnpike_bench ${bench_sources})
set_target_properties(turnpike_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
target_link_libraries(turnpike_bench PRIVATE net)
turnpike_unite(turnpike_bench)
if(NOT TURNPIKE_TESTS)
  set_target_properties(turnpike_bench PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
