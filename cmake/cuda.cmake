# The GPU plug-in, libwarpmill-cuda.so. Only it links to the NVIDIA driver.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
    set(choose_architectures ON)
endif()
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)

if(CUDAToolkit_VERSION VERSION_LESS 12)
    message(STATUS "CUDA ${CUDAToolkit_VERSION} is older than 12: the GPU plug-in is left out")
    return()
endif()
if(choose_architectures)
    # Machine code for each generation, and PTX for those that come later.
    set(architectures 75-real 80-real 90)
    if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
        list(APPEND architectures 100-real 120-real)
    endif()
    set(CMAKE_CUDA_ARCHITECTURES ${architectures} CACHE STRING "" FORCE)
endif()

add_library(warpmill-cuda MODULE
    src/backend/cuda/device.c src/backend/cuda/lane.c src/backend/cuda/primitives.cu)
set_target_properties(warpmill-cuda PROPERTIES
    CUDA_STANDARD 17 CUDA_VISIBILITY_PRESET hidden CUDA_RUNTIME_LIBRARY Static
    # The toolkit's stand-in for the driver must not be found at run time.
    SKIP_BUILD_RPATH ON)
target_include_directories(warpmill-cuda PRIVATE include src)
target_compile_options(warpmill-cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--threads=0>)
target_link_libraries(warpmill-cuda PRIVATE CUDA::cuda_driver Threads::Threads)

if(CUDA_nvrtc_LIBRARY)
    set(nvrtc_path ${CUDA_nvrtc_LIBRARY})
endif()
