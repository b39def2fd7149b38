cmake_minimum_required(VERSION 3.22)
project(warpmill VERSION 0.1.0 LANGUAGES C)

option(WARPMILL_CUDA "Build the GPU plug-in if the CUDA toolkit is found" ON)
option(WARPMILL_WERROR "Treat warnings as errors" OFF)
option(WARPMILL_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wshadow;-fno-strict-aliasing>")
if(WARPMILL_WERROR)
    add_compile_options($<$<COMPILE_LANGUAGE:C>:-Werror>)
endif()
if(WARPMILL_SANITIZE)
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=address,undefined)
endif()

find_package(Threads REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h)
if(NOT XXHASH_INCLUDE_DIR)
    message(FATAL_ERROR "xxhash.h is missing: install libxxhash-dev, or run scripts/quickstart")
endif()

# Each library with a header of its own and Debian's package.
set(libraries "")
foreach(entry z:zlib.h:zlib1g-dev bz2:bzlib.h:libbz2-dev zstd:zstd.h:libzstd-dev
              lz4:lz4frame.h:liblz4-dev snappy:snappy-c.h:libsnappy-dev pcre2-8:pcre2.h:libpcre2-dev
              crypto:openssl/evp.h:libssl-dev expat:expat.h:libexpat1-dev jansson:jansson.h:libjansson-dev
              isal:isa-l.h:libisal-dev lzma:lzma.h:liblzma-dev brotlidec:brotli/decode.h:libbrotli-dev
              archive:archive.h:libarchive-dev curl:curl/curl.h:libcurl4-openssl-dev)
    string(REPLACE ":" ";" entry ${entry})
    list(POP_FRONT entry name header package)
    find_library(${name}_LIBRARY ${name})
    find_path(${name}_INCLUDE_DIR ${header})
    if(NOT ${name}_LIBRARY OR NOT ${name}_INCLUDE_DIR)
        message(FATAL_ERROR "${header} is missing: install ${package}, or run scripts/quickstart")
    endif()
    list(APPEND libraries ${${name}_LIBRARY})
    include_directories(SYSTEM ${${name}_INCLUDE_DIR})
endforeach()
# These are slow to load, so that waits until a URL or an archive is used.
list(REMOVE_ITEM libraries ${curl_LIBRARY} ${archive_LIBRARY})

if(WARPMILL_CUDA)
    include(CheckLanguage)
    check_language(CUDA)
endif()
set(nvrtc_path "")
if(WARPMILL_CUDA AND CMAKE_CUDA_COMPILER)
    include(cmake/cuda.cmake)
else()
    message(STATUS "No CUDA toolkit in use: the GPU plug-in is left out, and jobs run on the CPU")
endif()

# The NVRTC that a wheel's user installs must come before the builder's.
if(SKBUILD)
    set(nvrtc_path "")
endif()

include(cmake/mpi.cmake)

# What a job is compiled with travels inside the library.
file(GLOB_RECURSE embedded RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS
     examples/*.[ch] examples/*.cu examples/*.py python/warpmill/*.py include/warpmill/*.h src/job/*.[ch]
     src/format/parquet/plugin.*)
add_custom_command(
    OUTPUT embedded.c
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DFILES=${embedded}"
            -DOUTPUT=${PROJECT_BINARY_DIR}/embedded.c -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${embedded} cmake/embed.cmake
    VERBATIM)

# Only the build needs ICU.
find_library(icuuc_LIBRARY icuuc)
find_path(icuuc_INCLUDE_DIR unicode/uchar.h)
if(NOT icuuc_LIBRARY OR NOT icuuc_INCLUDE_DIR)
    message(FATAL_ERROR "unicode/uchar.h is missing: install libicu-dev, or run scripts/quickstart")
endif()
add_executable(unicode-tables cmake/unicode_tables.c)
target_include_directories(unicode-tables PRIVATE src)
target_include_directories(unicode-tables SYSTEM PRIVATE ${icuuc_INCLUDE_DIR})
target_link_libraries(unicode-tables PRIVATE ${icuuc_LIBRARY})
add_custom_command(OUTPUT unicode.c COMMAND unicode-tables unicode.c DEPENDS unicode-tables VERBATIM)

include(cmake/policies.cmake)
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS
     src/array/*.c src/backend/cpu/*.c src/base/*.c src/compile/*.c src/engine/*.c src/format/*.c
     src/hadoop/*.c src/memory/*.c src/regex/*.c src/report/*.c src/storage/*.c)
# Their subfolders hold plug-ins.
file(GLOB loaders CONFIGURE_DEPENDS src/backend/*.c src/cluster/*.c)
list(APPEND library_sources ${loaders} ${policy_sources})
add_library(warpmill_objects OBJECT ${library_sources} ${PROJECT_BINARY_DIR}/embedded.c
            ${PROJECT_BINARY_DIR}/unicode.c)
target_include_directories(warpmill_objects PUBLIC include src PRIVATE ${XXHASH_INCLUDE_DIR})
target_compile_definitions(warpmill_objects PRIVATE
    WM__VERSION="${PROJECT_VERSION}"
    WM__MACHINE="${CMAKE_SYSTEM_PROCESSOR}"
    WM__NVRTC_BUILT_WITH="${nvrtc_path}")
target_link_libraries(warpmill_objects PUBLIC ${libraries} m Threads::Threads ${CMAKE_DL_LIBS})

add_library(warpmill SHARED)
target_link_libraries(warpmill PRIVATE warpmill_objects)
target_include_directories(warpmill PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
# The interface only grows, so its number stays.
set_target_properties(warpmill PROPERTIES SOVERSION 0)

file(GLOB command_sources CONFIGURE_DEPENDS src/cli/*.c src/cli/pipes/*.c)
add_executable(warpmill_command ${command_sources})
set_target_properties(warpmill_command PROPERTIES OUTPUT_NAME warpmill)
target_include_directories(warpmill_command PRIVATE src)
target_link_libraries(warpmill_command PRIVATE warpmill ${jansson_LIBRARY} Threads::Threads
                      ${CMAKE_DL_LIBS})

include(cmake/install.cmake)
if(NOT SKBUILD)
    include(cmake/package.cmake)
    add_subdirectory(bench)
endif()
