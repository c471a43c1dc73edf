# Finds OpenVINO, or else unpacks Intel's wheel, which holds its headers, libraries and CMake files, into the cache.
set(MXBASE_OPENVINO_VERSION 2026.5.1)
set(wheel_dir "${mxbase_cache}/openvino-${MXBASE_OPENVINO_VERSION}")

set(platform "")
if(CMAKE_CROSSCOMPILING)
  string(APPEND wheel_dir "-${CMAKE_SYSTEM_PROCESSOR}")
  set(platform --platform manylinux_2_35_${CMAKE_SYSTEM_PROCESSOR} --platform manylinux_2_28_${CMAKE_SYSTEM_PROCESSOR})
endif()

find_package(OpenVINO 2026.5 CONFIG QUIET COMPONENTS Runtime PATHS "${wheel_dir}/openvino/cmake")
if(NOT OpenVINO_FOUND)
  message(NOTICE "Fetching OpenVINO ${MXBASE_OPENVINO_VERSION} into ${wheel_dir}")
  find_program(MXBASE_PYTHON python3 REQUIRED)
  file(REMOVE_RECURSE "${wheel_dir}" "${wheel_dir}.partial")
  # --no-deps also keeps out the package through which OpenVINO reports usage.
  execute_process(
    COMMAND "${CMAKE_COMMAND}" -E env PIP_ROOT_USER_ACTION=ignore
            "${MXBASE_PYTHON}" -m pip install --quiet --disable-pip-version-check --no-deps --no-compile
            --only-binary=:all: ${platform} --target "${wheel_dir}.partial" "openvino==${MXBASE_OPENVINO_VERSION}"
    COMMAND_ERROR_IS_FATAL ANY)
  file(RENAME "${wheel_dir}.partial" "${wheel_dir}")
  find_package(OpenVINO CONFIG REQUIRED COMPONENTS Runtime PATHS "${wheel_dir}/openvino/cmake" NO_DEFAULT_PATH)
endif()

# OpenVINO tries this reader on a damaged model and unloads it, which leaks 8 bytes that no suppression can name.
if(MXBASE_SANITIZE MATCHES address AND TARGET openvino::frontend::tensorflow)
  target_link_options(openvino::runtime INTERFACE
                      "LINKER:--push-state,--no-as-needed,$<TARGET_FILE:openvino::frontend::tensorflow>,--pop-state")
endif()
