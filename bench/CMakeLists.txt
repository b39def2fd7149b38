find_package(Threads REQUIRED)

function(add_bench_program name)
  add_executable(bench-${name} ${ARGN} support.c)
  target_link_libraries(bench-${name} PRIVATE Threads::Threads)
  set_target_properties(bench-${name} PROPERTIES
    C_STANDARD 11
    OUTPUT_NAME ${name}
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench
    # The driver must come from the system, never from the toolkit's folder of stubs.
    SKIP_BUILD_RPATH ON)
endfunction()

add_bench_program(generate generate.c codecs.c datasets.c web.c vocabulary.c)
add_bench_program(decompress decompress.c codecs.c)
target_link_libraries(bench-generate PRIVATE z isal zstd m)
target_link_libraries(bench-decompress PRIVATE z isal zstd)

if(TARGET CUDA::cuda_driver)
  add_bench_program(floor floor.c)
  target_link_libraries(bench-floor PRIVATE CUDA::cuda_driver)

  add_bench_program(direct launches/direct.cu launches/cases.c)
  # Its own warpmill/kernel.h comes first.
  target_include_directories(bench-direct PRIVATE launches ../include ../examples)
  set_target_properties(bench-direct PROPERTIES CUDA_STANDARD 17 CUDA_RUNTIME_LIBRARY Static)
endif()

add_bench_program(queued launches/queued.c launches/cases.c)
target_link_libraries(bench-queued PRIVATE warpmill m)
set_target_properties(bench-queued PROPERTIES SKIP_BUILD_RPATH OFF)

add_bench_program(network scaling/network.c)

# smpirun loads a program as a library.
find_path(SMPI_INCLUDE_DIR smpi_helpers.h PATH_SUFFIXES smpi)
find_library(SIMGRID_LIBRARY simgrid)
if(SMPI_INCLUDE_DIR AND SIMGRID_LIBRARY AND NOT WARPMILL_SANITIZE)
  set(real cluster/exchange.c cluster/comm.c cluster/tickets.c cluster/policy.c cluster/stalls.c
           cluster/delay.c cluster/link.c cluster/mpi/mpi.c
           base/buffer.c base/error.c base/threads.c base/trace.c)
  list(TRANSFORM real PREPEND ../src/)
  include(../cmake/policies.cmake)
  add_library(bench-worker MODULE scaling/worker.c scaling/wire.c support.c ${real}
              ${policy_sources})
  target_include_directories(bench-worker PRIVATE ../include ../src)
  target_include_directories(bench-worker SYSTEM PRIVATE ${SMPI_INCLUDE_DIR})
  target_link_libraries(bench-worker PRIVATE ${SIMGRID_LIBRARY} m Threads::Threads ${CMAKE_DL_LIBS})
  target_link_options(bench-worker PRIVATE -Wl,-Bsymbolic)
  set_target_properties(bench-worker PROPERTIES PREFIX "" OUTPUT_NAME worker)
endif()
